"""Make one edit to a script: to a value, to a call's arguments, or to the order of its steps."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.differential.script import Realism
from pdks_verify.languages.javascript.differential.declared_types import Form
from pdks_verify.languages.javascript.differential.follow_ups import with_named_argument
from pdks_verify.languages.javascript.differential.invention import Inventor
from pdks_verify.languages.javascript.differential.known_values import slot_of
from pdks_verify.languages.javascript.differential.recombining import recombined
from pdks_verify.languages.javascript.differential.steps import PAUSE, ScriptStep, read_step, read_steps
from pdks_verify.languages.javascript.differential.syntax import (
    FUNCTIONS,
    NAME,
    ancestors,
    as_key,
    callee_name,
    callee_of,
    edited,
    field,
    key_of,
    kind_of,
    listed,
    number_value,
    parts_of,
    quoted,
    replacement,
    string_value,
)
from pdks_verify.languages.javascript.differential.value_types import ValueTypes

Draft = tuple[list[str], Realism]
_PRIMITIVES = ("string", "number", "boolean", "null", "undefined")


@lru_cache(maxsize=4096)
def _properties_in_callbacks(step: ScriptStep) -> list[Node]:
    """Return where a function reads or writes a property, other than to call it."""
    return [
        it
        for it in step.of_type("member_expression")
        if it.parent
        and callee_of(it.parent) != it
        and any(outer.type in FUNCTIONS for outer in ancestors(it))
    ]


class Variation:
    """Edits one script. Steps that ran the changed code, by `weights`, are edited more often."""

    def __init__(
        self, inventor: Inventor, types: ValueTypes, sources: Sequence[str], weights: Sequence[int]
    ) -> None:
        self._inventor, self._random = inventor, inventor.random
        self._types = types.within(sources)
        self._sources, self._steps, self._weights = list(sources), read_steps(sources), weights

    def make(self) -> Draft | None:
        weights = [
            0.0
            if it.module or it.source == PAUSE
            else weight * (0.3 + bool(it.literals or it.building_calls or _properties_in_callbacks(it)))
            for it, weight in zip(self._steps, self._weights, strict=True)
        ]
        index = self._random.choices(range(len(self._steps)), weights)[0]
        step = self._steps[index]
        ways: dict[Callable[[int, ScriptStep], Draft | None], int] = {
            self._with_other_value: 16 * bool(step.literals),
            self._with_other_arguments: 3,
            self._with_other_property: 12 * bool(_properties_in_callbacks(step)),
            self._with_named_argument: 1,
            self._with_other_call: 4 * min(len(step.building_calls), 4),
            self._with_other_steps: 3 * (sum(not it.module for it in self._steps) > 1),
        }
        return self._random.choices(list(ways), list(ways.values()))[0](index, step)

    def _edited(
        self, index: int, node: Node, text: str | None, realism: Realism = Realism.ALIKE
    ) -> Draft | None:
        if text is None:
            return None
        step = self._steps[index].replacing(node, text)
        return [*self._sources[:index], step, *self._sources[index + 1 :]], realism

    def _with_other_value(self, index: int, step: ScriptStep) -> Draft | None:
        weights = [
            3 if kind_of(it) == "string" else 1 if kind_of(it) == "boolean" else 2 for it in step.literals
        ]
        node, chance = self._random.choices(step.literals, weights)[0], self._random.random()
        if chance < 0.1:
            return self._edited(index, node, self._known_at(node))
        if chance < 0.28 and (other := self._of_another_type(node)):
            return self._edited(index, node, *other)
        if chance > 0.9 and (text := self._near(node)):
            return self._everywhere(node, text)
        return self._edited(index, node, self._near(node))

    def _everywhere(self, node: Node, text: str) -> Draft:
        """Replace each literal that is like this one, as a name that one call defines and another uses."""
        sources = []
        for step in self._steps:
            alike = (it for it in step.literals if text_of(it) == text_of(node))
            sources.append(edited(step.source.encode(), [replacement(it, text) for it in alike]))
        return sources, Realism.ALIKE

    def _with_other_call(self, index: int, step: ScriptStep) -> Draft | None:
        call = self._random.choice(step.building_calls)
        if all(it.kind in _PRIMITIVES for it in self._types.declared_at(call)):
            return None
        # Nothing here knows what type a call returns.
        return self._edited(
            index, call, recombined(call, self._inventor.inputs, self._random), Realism.UNUSUAL
        )

    def _known_at(self, node: Node) -> str | None:
        return self._random.choice(self._inventor.inputs.by_slot.get(slot_of(node)) or [None])

    def _of_another_type(self, node: Node) -> tuple[str | None, Realism] | None:
        """Return a value of another type, where a declaration or the tests show that one may be passed."""
        inventor, random, is_open = self._inventor, self._random, self._types.takes_anything(node)
        if (siblings := self._types.siblings_of(node)) and random.random() < 0.4:
            return random.choice(siblings), Realism.UNUSUAL
        if not is_open:
            return inventor.of_type(self._types.allowed_at(node)), Realism.ALIKE
        if random.random() < 0.25:
            return inventor.rarity(), Realism.UNUSUAL
        own = text_of(random.choice([it for step in self._steps for it in step.literals]))
        nested = random.choice([f"[{text_of(node)}]", f"{{ {as_key(self._key())}: {text_of(node)} }}"])
        text = random.choice([inventor.anything(), inventor.anything(), own, nested])
        return text, self._types.realism_of(text, node)

    def _near(self, node: Node) -> str | None:
        inventor, literals = self._inventor, [it for step in self._steps for it in step.literals]
        if any(it.literal for it in self._types.declared_at(node)) and self._random.random() < 0.8:
            return inventor.of_type(self._types.declared_at(node))
        if (text := string_value(node)) is not None:
            others = [other for it in literals if (other := string_value(it)) and other != text]
            return quoted(inventor.string_near(text, others))
        if kind_of(node) == "number":
            lengths = [
                len(string_value(it) or parts_of(it)) for it in literals if it.type in ("array", "string")
            ]
            numbers = filter(None, map(number_value, literals))
            return inventor.number_near(number_value(node) or 0, [*lengths, *numbers])
        if node.type in ("array", "object"):
            return listed(node, self._other_parts(node))
        return {"true": "false", "false": "true"}.get(node.type) or self._known_at(node)

    def _other_parts(self, node: Node) -> list[str]:
        random, nodes = self._random, parts_of(node)
        parts, at = list(map(text_of, nodes)), random.randrange(len(nodes) or 1)
        added = self._new_pair(node) if node.type == "object" else self._new_item(node)
        if not parts or random.random() < 0.5:
            parts.insert(random.choice([at, len(parts)]), added or "")
            return list(filter(None, parts))
        fewer = [*parts[:at], *parts[at + 1 :]]
        if node.type == "array":
            return random.choice(
                [fewer, fewer, [], parts[:1], parts[::-1], [*parts, parts[at]], self._other_items(node)]
            )
        value = text_of(field(nodes[at], "value"))
        renamed = [*fewer, f"{as_key(self._key())}: {value}"] if value else fewer
        return random.choice([fewer, fewer, [], renamed, renamed, parts[::-1]])

    def _other_items(self, node: Node) -> list[str]:
        """Return other items, all of one of the types that may stand there."""
        union = self._types.allowed_at(parts_of(node)[0])
        if self._types.takes_anything(parts_of(node)[0]):
            union = (Form("string"), Form("number"), Form("array", items=(Form("number"),)))
        form = self._random.choice(union)
        items = [self._inventor.of_type((form,)) for _ in range(self._random.randint(2, 3))]
        return list(filter(None, items))

    def _key(self) -> str:
        """Return a key of the changed code's, or one that the script already has somewhere."""
        own = [key_of(it) for step in self._steps for it in step.of_type("pair")]
        return self._random.choice(own) if own and self._random.random() < 0.3 else self._inventor.key()

    def _new_item(self, node: Node) -> str | None:
        if model := self._random.choice(parts_of(node) or [None]):
            return self._near(model) if kind_of(model) else text_of(model)
        return self._inventor.of_type(
            tuple(form for it in self._types.declared_at(node) for form in it.items or ())
        )

    def _new_pair(self, node: Node) -> str | None:
        random, inventor = self._random, self._inventor
        declared = [pair for form in self._types.declared_at(node) for pair in form.fields.items()]
        known = inventor.inputs.pairs.get(slot_of(node))
        if declared and random.random() < 0.7:
            key, union = random.choice(declared)
            pair = f"{as_key(key)}: {inventor.of_type(union) or ''}"
        elif known and random.random() < 0.6:
            pair = random.choice(known)
        else:
            values = [text_of(field(it, "value")) for it in parts_of(node)]
            pair = f"{as_key(self._key())}: {random.choice([*values, 'true'])}"
        is_there = pair.partition(":")[0].strip("'\"") in map(key_of, parts_of(node))
        return None if is_there or pair.endswith(" ") else pair

    def _with_other_arguments(self, index: int, step: ScriptStep) -> Draft | None:
        call = self._random.choice(step.calls or [None])
        node = field(call, "arguments") if call else None
        if call is None or node is None or node.type != "arguments":
            return None
        given = list(map(text_of, parts_of(node)))
        known = self._inventor.inputs.by_slot
        if given and self._random.random() < 0.35:
            at = self._random.randrange(len(given))
            is_optional = any(
                it.kind == "undefined" for it in self._types.declared.of_argument(call, len(given) - 1)
            )
            other = self._random.choice(known.get((callee_name(call), str(at))) or given[at : at + 1])
            replaced = [*given[:at], other, *given[at + 1 :]]
            return self._edited(index, node, listed(node, given[:-1] if is_optional and at else replaced))
        made = self._inventor.of_type(self._types.declared.of_argument(call, len(given)))
        added = self._random.choice(
            [made, self._random.choice(known.get((callee_name(call), str(len(given)))) or [made])]
        )
        return self._edited(index, node, added and listed(node, [*given, added]))

    def _with_named_argument(self, index: int, _: ScriptStep) -> Draft | None:
        named = with_named_argument(self._sources[: index + 1])
        return ([*named, *self._sources[index + 1 :]], Realism.ALIKE) if named else None

    def _with_other_property(self, index: int, step: ScriptStep) -> Draft | None:
        """Make a callback read or write another property of what it is given."""
        member, key = self._random.choice(_properties_in_callbacks(step)), self._key()
        holder = member if self._random.random() < 0.2 else field(member, "object")
        return self._edited(index, member, f"{text_of(holder)}.{key}" if NAME.fullmatch(key) else None)

    def _with_other_steps(self, index: int, step: ScriptStep) -> Draft | None:
        random, sources = self._random, list(self._sources)
        bound = {name for it in self._steps for name in it.binds if not it.module}
        if not step.is_expression or random.random() < 0.4:
            drawn = map(read_step, random.choices(self._inventor.inputs.steps or [step.source], k=8))
            borrowed = next((it for it in drawn if it and it.is_expression and it.uses & bound), None)
            sources.insert(random.randint(index + 1, len(sources)), borrowed.source if borrowed else "")
        elif random.random() < 0.7:
            sources.insert(random.randint(index + 1, len(sources)), step.source)
            del sources[index : index + (random.random() < 0.3)]
        else:
            del sources[index]
        return sources, Realism.ALIKE
