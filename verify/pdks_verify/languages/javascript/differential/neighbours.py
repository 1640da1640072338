"""Plan the plain edits of a script's values and arguments, which a careful tester would always try."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.differential.script import Realism
from pdks_verify.languages.javascript.differential.boundaries import Boundaries
from pdks_verify.languages.javascript.differential.declared_types import Union
from pdks_verify.languages.javascript.differential.invention import ANY_VALUES
from pdks_verify.languages.javascript.differential.steps import ScriptStep, read_steps
from pdks_verify.languages.javascript.differential.syntax import (
    as_key,
    field,
    key_of,
    kind_of,
    listed,
    number_value,
    parts_of,
    quoted,
    string_value,
)
from pdks_verify.languages.javascript.differential.text_edits import Table, cut_short, with_sibling_words
from pdks_verify.languages.javascript.differential.value_types import ValueTypes
from pdks_verify.languages.javascript.differential.variation import Draft

Replacement = tuple[str, Realism]
_PLAIN = {
    "string": ('""', '"a"'),
    "number": ("0", "1", "-1"),
    "boolean": ("true", "false"),
    "null": ("null",),
    "undefined": ("undefined",),
    "array": ("[]",),
    "object": ("{}",),
    "any": ANY_VALUES,
}
_MOST_PIECES, _MOST_PARTS, _MOST_LIMITS = 5, 6, 24
_MOST_SUGGESTED = 6


class Neighbours:
    """Edits one value of a script at a time. `pieces` are the texts that the changed code looks for."""

    def __init__(
        self, sources: Sequence[str], types: ValueTypes, boundaries: Boundaries, pieces: Sequence[str]
    ) -> None:
        self._sources, self._types = sources, types.within(sources)
        self._boundaries, self._pieces = boundaries, pieces[:_MOST_PIECES]

    def all(self) -> Iterator[Draft]:
        """Yield the numbers at the code's limits, then each place's first edit before any one's second."""
        limits = _in_turns(self._sources, lambda it: it.of_type("number"), self._at_boundaries)
        yield from islice(limits, _MOST_LIMITS)
        yield from _in_turns(
            self._sources, lambda it: [*it.literals, *it.of_type("arguments")], self._replacements
        )

    def suggested(self, tables: Sequence[Table]) -> Iterator[Draft]:
        """Yield a few of each: a table's other words, texts cut short, and a union's other literals."""
        ways: list[Callable[[Node], Iterable[str]]] = [
            lambda it: map(quoted, with_sibling_words(string_value(it) or "", tables)),
            lambda it: map(quoted, cut_short(string_value(it) or "", self._pieces)),
            self._other_literals,
        ]
        for way in ways:
            yield from islice(self._edited_by(way), _MOST_SUGGESTED)

    def _edited_by(self, way: Callable[[Node], Iterable[str]]) -> Iterator[Draft]:
        return _in_turns(self._sources, lambda it: it.literals, lambda it: _alike(way(it)))

    def _other_literals(self, node: Node) -> list[str]:
        """Return the declared literals of another kind than the value, such as a word among numbers."""
        return [it.literal for it in self._types.declared_at(node) if it.literal and it.kind != kind_of(node)]

    def at_boundaries(self) -> Iterator[Draft]:
        return _in_turns(self._sources, lambda it: it.literals, self._at_boundaries)

    def _at_boundaries(self, node: Node) -> Iterator[Replacement]:
        return _alike(self._boundaries.for_literal(node))

    def _replacements(self, node: Node) -> Iterator[Replacement]:
        if node.type == "arguments":
            yield from _alike(self._other_arguments(node))
            return
        near, others = self._near(node), _plain_values(self._types.allowed_at(node))
        texts = filter(None, chain(*zip_longest(near, others, self._boundaries.for_literal(node))))
        yield from ((it, self._types.realism_of(it, node)) for it in texts)
        if kind_of(node) == "number":
            yield from ((it, Realism.UNUSUAL) for it in ("Infinity", "NaN"))
        yield from ((it, Realism.UNUSUAL) for it in self._types.siblings_of(node))

    def _near(self, node: Node) -> Iterable[str]:
        if (text := string_value(node)) is not None:
            joined = (it for piece in self._pieces for it in (text + piece, piece + text))
            plain = ("", f"{text} ", f" {text}", text.upper(), text[:-1], text[1:], text[:1], text * 2)
            return map(quoted, [*plain, *joined])
        if kind_of(node) == "number":
            number = number_value(node) or 0
            return (f"{it:.15g}" for it in (0, -number, 1, number + 1, number - 1, number + 0.5) if it < 1e15)
        parts = list(map(text_of, parts_of(node)))
        fewer = [[*parts[:at], *parts[at + 1 :]] for at in range(min(len(parts), _MOST_PARTS))]
        if node.type == "array":
            others = [[], parts[:1], parts[::-1], parts + parts[:1], *fewer]
            kinds = {form.kind for item in parts_of(node)[:1] for form in self._types.allowed_at(item)}
            nested = [[text_of(node)]] if kinds & {"array", "any"} else []
            return (listed(node, it) for it in (*others, *nested))
        if node.type == "object":
            more = ([*parts, it] for it in self._unset_options(node))
            return (listed(node, it) for it in ([], *fewer, *more))
        return ()

    def _unset_options(self, node: Node) -> Iterator[str]:
        given = set(map(key_of, parts_of(node)))
        return _options(self._types.declared_at(node), given)

    def _other_arguments(self, node: Node) -> Iterator[str]:
        call, given = node.parent, list(map(text_of, parts_of(node)))
        if call is None or field(call, "arguments") != node:
            return
        declared = self._types.declared
        if given and any(it.kind == "undefined" for it in declared.of_argument(call, len(given) - 1)):
            yield listed(node, given[:-1])
        union = declared.of_argument(call, len(given))
        values = [*(f"{{ {it} }}" for it in _options(union, set())), *_plain_values(union)]
        yield from (listed(node, [*given, it]) for it in values if it != "undefined")


def _plain_values(union: Union) -> list[str]:
    values = (value for it in union for value in ([it.literal] if it.literal else _PLAIN.get(it.kind, ())))
    callbacks = (f"() => {value}" for it in union for value in _plain_values(it.result) if value[0] != "{")
    return list(dict.fromkeys([*values, *callbacks]))


def _options(union: Union, given: set[str]) -> Iterator[str]:
    """Yield a pair for each plain value of each declared key that is not given."""
    for key, allowed in (pair for form in union for pair in form.fields.items() if pair[0] not in given):
        yield from (f"{as_key(key)}: {it}" for it in _plain_values(allowed))


def _alike(texts: Iterable[str]) -> Iterator[Replacement]:
    return ((it, Realism.ALIKE) for it in texts)


def _in_turns(
    sources: Sequence[str],
    places: Callable[[ScriptStep], Iterable[Node]],
    replacements: Callable[[Node], Iterable[Replacement]],
) -> Iterator[Draft]:
    def drafts(index: int, step: ScriptStep, node: Node) -> Iterator[Draft]:
        for text, realism in replacements(node):
            if text != text_of(node):
                yield [*sources[:index], step.replacing(node, text), *sources[index + 1 :]], realism

    last_first = reversed(list(enumerate(read_steps(sources))))
    by_place = [drafts(index, step, node) for index, step in last_first for node in places(step)]
    return filter(None, chain.from_iterable(zip_longest(*by_place)))
