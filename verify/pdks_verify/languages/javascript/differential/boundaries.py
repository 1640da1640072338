"""Find the values at which a changed function turns one way or the other, and move inputs to them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tree_sitter import Node

from pdks_core.languages import text_of, walk
from pdks_verify.languages.javascript.differential.changed_functions import ChangedFunction
from pdks_verify.languages.javascript.differential.syntax import (
    arguments_of,
    callee_name,
    callee_of,
    field,
    key_of,
    kind_of,
    listed,
    number_value,
    parts_of,
    quoted,
    string_value,
)

_COMPARISONS = ("<", "<=", ">", ">=", "==", "===", "!=", "!==")
_COMPARING_CALLS = ("min", "max", "startsWith", "endsWith", "includes", "has")
_WRAPPERS = ("as_expression", "satisfies_expression", "parenthesized_expression", "arguments")
_ONLY_SIGNS = re.compile(r"\W+")
"""Code looks for such a text inside its input. As the whole input it is too odd to block on."""
_DEEPEST_CONSTANT = 5
_LONGEST = 200


@dataclass(frozen=True)
class Boundaries:
    """What some code compares its input with. Those of edited lines come first."""

    numbers: tuple[float, ...] = ()
    strings: tuple[str, ...] = ()
    lengths: tuple[int, ...] = ()

    def for_literal(self, node: Node) -> Iterator[str]:
        """Yield the values of this literal's type that lie at a boundary."""
        kind, text, items = kind_of(node), string_value(node), list(map(text_of, parts_of(node)))
        if kind == "number":
            for number in self.numbers:
                is_whole = number.is_integer()
                yield from (str(int(number) + it) for it in (0, 1, -1)) if is_whole else [repr(number)]
        elif kind == "boolean":
            yield "false" if node.type == "true" else "true"
        elif kind == "array":
            yield from (listed(node, (items * length)[:length]) for length in self.lengths)
        elif text is not None:
            yield from map(quoted, [*self.strings, *((text * length)[:length] for length in self.lengths)])


def boundaries_of(function: ChangedFunction, *constants: Mapping[str, Node]) -> Boundaries:
    """Return what the function compares with, on either side and with the constants of either.

    Tests of truth and of length are everywhere, so only those on edited lines count.
    """
    sides = ((function.new, function.symbol.edited), (function.old, function.symbol.old_edited))
    nodes = [
        ((side.path, node.start_point.row + 1) in edited, node)
        for side, edited in sides
        if side
        for node in walk(side.node)
    ]
    values: list[float | str] = []
    lengths: list[int] = []
    for is_edited, node in sorted(nodes, key=lambda it: not it[0]):
        operands = _compared_by(node)
        found = [value for it in operands for known in constants for value in _values_of(it, known)]
        if not any(text_of(it).endswith((".length", ".size")) for it in operands):
            values += found
        elif is_edited:
            whole = (int(it) for it in found if isinstance(it, float) and it.is_integer())
            lengths += [near for it in whole for near in (it, it + 1, it - 1) if 0 <= near < _LONGEST]
        if is_edited and _tests_truth(node):
            values.append(0.0)
            lengths.append(0)
    return Boundaries(
        tuple(it for it in dict.fromkeys(values) if isinstance(it, float)),
        tuple(it for it in dict.fromkeys(values) if isinstance(it, str) and not _ONLY_SIGNS.fullmatch(it)),
        tuple(dict.fromkeys(lengths)),
    )


def _compared_by(node: Node) -> list[Node]:
    found: list[Node | None] = []
    if node.type == "binary_expression" and text_of(field(node, "operator")) in _COMPARISONS:
        found += [] if any(text_of(it).startswith("typeof") for it in parts_of(node)) else parts_of(node)
    elif node.type == "call_expression" and callee_name(node) in _COMPARING_CALLS:
        found += [*arguments_of(node), *parts_of(callee_of(node))[:1]]
    elif node.type in ("switch_case", "subscript_expression"):
        found.append(field(node, "value") or field(node, "object"))
    return list(filter(None, found))


def _tests_truth(node: Node) -> bool:
    operator = text_of(field(node, "operator"))
    tested = field(node, "condition") or (parts_of(node)[0] if operator in ("!", "&&", "||", "??") else None)
    while tested and tested.type == "parenthesized_expression":
        tested = parts_of(tested)[0]
    return tested is not None and tested.type in ("identifier", "member_expression")


def _values_of(node: Node | None, constants: Mapping[str, Node], depth: int = 0) -> Iterator[float | str]:
    """Yield a literal's value, or the items or keys of a collection, also through a constant's name."""
    if node is None or depth > _DEEPEST_CONSTANT:
        return
    inner: list[Node | None] = []
    if (text := string_value(node)) is not None:
        yield text
    elif kind_of(node) == "number" and (number := number_value(node)) is not None and abs(number) < 1e15:
        yield number
    elif node.type == "object":
        yield from (key_of(it) for it in parts_of(node) if it.type == "pair")
    elif node.type == "array" or node.type in _WRAPPERS:
        inner += parts_of(node)
    elif node.type == "new_expression":
        inner += arguments_of(node)[:1]
    elif node.type == "identifier" and text_of(node) in constants:
        inner.append(field(constants[text_of(node)], "value"))
    for each in inner:
        yield from _values_of(each, constants, depth + 1)
