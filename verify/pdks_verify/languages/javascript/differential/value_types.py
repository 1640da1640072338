"""Tell which types may stand at a place in a script, from declarations and from what tests pass there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.differential.script import Realism
from pdks_verify.languages.javascript.differential.declared_types import DeclaredTypes, Form, Union, is_open
from pdks_verify.languages.javascript.differential.known_values import InputValues, slot_of
from pdks_verify.languages.javascript.differential.steps import read_step, read_steps
from pdks_verify.languages.javascript.differential.syntax import kind_of, parts_of

_KINDS_FOR_ANYTHING = 3
_OBJECT_SIBLINGS = (
    "Object.assign(Object.create(null), §)",
    "Object.assign(new (class Own {})(), §)",
    "Object.create(§)",
    'Object.defineProperty(Object.assign(Object.create(null), §), Symbol.toStringTag, { value: "Module" })',
)
_SPARSE_ARRAYS = ("§.concat(new Array(1))", "new Array(1).concat(§)")
_COLLECTIONS = {"object": "new Map(Object.entries(§))", "array": "new Set(§)"}


@dataclass(frozen=True)
class ValueTypes:
    """A declaration decides. Where it is unclear, the tests do."""

    declared: DeclaredTypes
    inputs: InputValues
    passed: Mapping[str, Node] = field(default_factory=dict)
    """Where each of the script's variables is first an argument."""

    def within(self, sources: Sequence[str]) -> "ValueTypes":
        lists = (it for step in reversed(read_steps(sources)) for it in step.of_type("arguments"))
        given = (it for arguments in lists for it in parts_of(arguments) if it.type == "identifier")
        return replace(self, passed={text_of(it): it for it in given})

    def declared_at(self, value: Node) -> Union:
        return self.declared.at(value, self.passed)

    def allowed_at(self, value: Node) -> Union:
        union = self.declared_at(value)
        if not is_open(union):
            return union
        kinds = sorted(self.inputs.kinds.get(slot_of(value), ()))
        is_any = any(it.kind == "any" for it in union) or len(kinds) >= _KINDS_FOR_ANYTHING
        return (Form("any"),) if is_any else (*union, *map(Form, kinds))

    def realism_of(self, text: str, value: Node) -> Realism:
        """Return how likely a caller is to pass the text in the value's place.

        Where anything is allowed, callers still tend to pass the types that tests do.
        """
        step = read_step(f"({text})")
        kind = kind_of(parts_of(parts_of(step.node)[0])[0]) if step else None
        known = {kind_of(value), *self.inputs.kinds.get(slot_of(value), ())}
        return Realism.UNUSUAL if self.takes_anything(value) and kind not in known else Realism.ALIKE

    def siblings_of(self, value: Node) -> list[str]:
        """Return an object or an array as values of the related types that may stand there."""
        if value.type not in _COLLECTIONS:
            return []
        forms = [_COLLECTIONS[value.type]] if self.takes_anything(value) else []
        if value.type == "object":
            forms += _OBJECT_SIBLINGS
        elif any(map(self.takes_anything, parts_of(value)[:1])):
            forms += _SPARSE_ARRAYS
        return [it.replace("§", text_of(value)) for it in forms]

    def takes_anything(self, value: Node) -> bool:
        return any(it.kind == "any" for it in self.allowed_at(value))
