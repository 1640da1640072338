"""Find a call that a function's declared parameters took on base, and refuse on head."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from pdks_core.languages import text_of, walk
from pdks_verify.languages.javascript.differential.declared_types import (
    DeclaredTypes,
    Form,
    Signature,
    Union,
    allows,
)
from pdks_verify.languages.javascript.differential.syntax import as_key, field, key_of, kind_of, parts_of
from pdks_verify.syntax.outline import Outline

ANYTHING = "_"
"""An argument of type `any`, which fits every parameter."""
_SAMPLES = {
    "string": ['"text"'],
    "number": ["1234"],
    "bigint": ["1234n"],
    "boolean": ["true", "false"],
    "null": ["null"],
    "undefined": ["undefined"],
    "any": ['"text"', "1234"],
}


@dataclass(frozen=True)
class Overload:
    """One way to call a function."""

    node: Node
    names: tuple[str, ...]
    least: int
    types: Signature

    @property
    def most(self) -> float:
        return (
            math.inf if self.types.rest and len(self.names) > len(self.types.parameters) else len(self.names)
        )

    def takes(self, arguments: Sequence[Node]) -> bool:
        """Return False only if it surely refuses them."""
        fitting = (allows(self.types.at(index), it) for index, it in enumerate(arguments))
        return self.least <= len(arguments) <= self.most and all(fitting)


@dataclass(frozen=True)
class RefusedCall:
    """A call that fits one of base's overloads, and none of head's."""

    overload: Overload
    arguments: str
    parameter: str
    """Or the property of an options object."""
    what: str
    """To follow the parameter's name."""


class ParameterTypes(DeclaredTypes):
    """Reads the parameters of one declaration, where its parent looks up all that have a name."""

    def overload(self, function: Node) -> Overload:
        parameters = [it for it in parts_of(field(function, "parameters")) if _name(it) != "this"]
        parameters += filter(None, [field(function, "parameter")])
        required = [number for number, it in enumerate(parameters, 1) if _is_required(it)]
        return Overload(
            function, tuple(map(_name, parameters)), max(required, default=0), self._signature(function)
        )


def first_refused(old: Sequence[Overload], new: Sequence[Overload]) -> RefusedCall | None:
    if [(it.least, it.types) for it in old] == [(it.least, it.types) for it in new]:
        return None
    calls = (_parsed(arguments) for it in old for arguments in _calls(it))
    return next(filter(None, (refused(old, new, it) for it in calls)), None)


def refused(
    old: Sequence[Overload], new: Sequence[Overload], arguments: Sequence[Node]
) -> RefusedCall | None:
    """Return why head refuses these arguments, if base took them."""
    if any(it.type == "spread_element" for it in arguments) or any(it.takes(arguments) for it in new):
        return None
    was = next((it for it in old if it.takes(arguments)), None)
    if was is None:
        return None
    now = min(new, key=lambda it: (not it.least <= len(arguments) <= it.most, it.names != was.names))
    return RefusedCall(was, ", ".join(map(_with_literals_only, arguments)), *_why(was, now, arguments))


def _why(old: Overload, new: Overload, arguments: Sequence[Node]) -> tuple[str, str]:
    count = len(arguments)
    if count > new.most:
        given = old.names[:count]
        return next((it for it in given if it not in new.names), given[-1]), "was removed"
    if count < new.least:
        added = (it for it in new.names[: new.least] if it not in old.names[:count])
        return next(added, new.names[count]), "is now required"
    index = next(index for index, it in enumerate(arguments) if not allows(new.types.at(index), it))
    return _why_not(new.types.at(index), arguments[index], old.names[min(index, len(old.names) - 1)])


def _why_not(union: Union, value: Node, name: str) -> tuple[str, str]:
    objects = [it for it in union if it.kind == "object"]
    if value.type == "object" and len(objects) == 1:
        given = {key_of(it): field(it, "value") or it for it in parts_of(value)}
        if missing := objects[0].required - given.keys():
            return min(missing), "is now required"
        for key, inner in given.items():
            allowed = objects[0].fields.get(key) or objects[0].items or ()
            if not allows(allowed, inner):
                return _why_not(allowed, inner, key) if allowed else (key, "was removed")
    return name, "was narrowed"


def _calls(overload: Overload) -> Iterator[list[str]]:
    """Yield each number of arguments, and then each kind of value for each parameter."""
    names, least = overload.names, overload.least
    # By convention, `_x` is not for callers.
    offered = next((at for at, it in enumerate(names) if at >= least and it.startswith("_")), len(names))
    for count in range(least, offered + 1):
        yield [ANYTHING] * count
    for index in range(offered):
        for sample in _samples(overload.types.at(index)):
            yield [*[ANYTHING] * index, sample, *[ANYTHING] * (least - index - 1)]


def _samples(union: Union) -> Iterator[str]:
    for form in union:
        if form.literal is not None:
            yield form.literal
        elif form.kind == "array":
            yield from ("[]", *(f"[{it}]" for it in _samples(form.items or ())))
        elif form.kind == "object" and form.items is None:
            yield from _objects(form)
        else:
            yield from _SAMPLES.get(form.kind, ())


def _objects(form: Form) -> Iterator[str]:
    if any(key.startswith("[") for key in form.fields):
        return
    required = dict.fromkeys(sorted(form.required), ANYTHING)
    yield _object(required)
    for key, union in form.fields.items():
        if not key.startswith("_"):
            yield from (_object(required | {key: it}) for it in (ANYTHING, *_samples(union)))


def _object(values: dict[str, str]) -> str:
    return f"{{ {', '.join(f'{as_key(key)}: {it}' for key, it in values.items())} }}" if values else "{}"


def _with_literals_only(value: Node) -> str:
    parts = parts_of(value)
    if any(it.type == "spread_element" for it in parts):
        return ANYTHING
    if value.type == "object":
        return _object({key_of(it): _with_literals_only(field(it, "value") or it) for it in parts})
    if value.type == "array":
        return f"[{', '.join(map(_with_literals_only, parts))}]"
    return text_of(value) if kind_of(value) else ANYTHING


def _parsed(arguments: list[str]) -> list[Node]:
    root = Outline("call.ts", f"call({', '.join(arguments)})").root
    return parts_of(next((it for it in walk(root) if it.type == "arguments"), None)) if root else []


def _name(parameter: Node) -> str:
    pattern = field(parameter, "pattern") or parameter
    return "options" if pattern.type == "object_pattern" else text_of(pattern).removeprefix("...")


def _is_required(parameter: Node) -> bool:
    is_rest = text_of(field(parameter, "pattern")).startswith("...")
    return parameter.type != "optional_parameter" and not (is_rest or field(parameter, "value"))
