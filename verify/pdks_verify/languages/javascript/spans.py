"""Find, for a line of JavaScript or TypeScript, the code whose running shows that the line ran."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from pdks_verify.syntax.outline import Outline
from pdks_verify.syntax.statements import braceless_body

Position = tuple[int, int]
"""A row and a column as V8 and source maps count them: from 0, and in UTF-16 units."""
Span = tuple[Position, Position]

_LINE_END = re.compile("\r\n|\r|\n|\u2028|\u2029".encode())
_BLOCKS = frozenset({"program", "statement_block", "class_body", "switch_case", "switch_default"})
_DECLARED_FUNCTIONS = frozenset(
    {"function_declaration", "generator_function_declaration", "method_definition"}
)
FUNCTIONS = _DECLARED_FUNCTIONS | {"arrow_function", "function_expression", "generator_function"}
_CLASSES = frozenset({"class_declaration", "abstract_class_declaration", "class"})
_ALWAYS_CODE = frozenset(
    {
        *("expression_statement", "return_statement", "throw_statement", "if_statement"),
        *("for_statement", "for_in_statement", "while_statement", "switch_statement"),
    }
)


@dataclass(frozen=True)
class LineSpans:
    """The stretches of source that show whether a line ran."""

    spans: tuple[Span, ...]
    """The line ran if the first step of any of these did. With none, it runs when the file loads."""
    is_always_code: bool
    """No compiler erases it, so where a build lacks it, it was dropped as unused."""


def positions_in(file: Outline) -> Callable[[int], Position]:
    """Return a function that gives the position of a byte of the file."""
    source = file.text.encode()
    starts = [0, *(end.end() for end in _LINE_END.finditer(source))]

    def position(offset: int) -> Position:
        row = bisect_right(starts, offset) - 1
        return row, len(source[starts[row] : offset].decode(errors="replace").encode("utf-16-le")) // 2

    return position


def targets_of(file: Outline, lines: Iterable[int]) -> dict[int, LineSpans]:
    """Return a target for each of the lines that a statement starts on or lies across."""
    position = positions_in(file)
    statements = _statements_by_line(file.root) if file.root else {}
    found = {}
    for line in lines:
        if line in statements:
            spans, is_always_code = _spans(*statements[line])
            found[line] = LineSpans(tuple((position(a), position(b)) for a, b in spans), is_always_code)
    return found


def entry_spans(function: Node) -> list[tuple[int, int]]:
    """Return stretches of bytes such that a call of the function runs the start of one at least."""
    whole = _body_span(function)
    body = function.child_by_field_name("body") or function
    if body.type != "statement_block":
        # Where it gives a plain value, its only step is the return, just past the end.
        return [(body.start_byte, body.end_byte + 1)]
    first = [child for child in body.named_children if child.start_byte == whole[0]]
    return [whole, *(span for child in first for span in _spans(child, in_function=True)[0][1:])]


def _statements_by_line(root: Node) -> dict[int, tuple[Node, bool]]:
    """Return each line's first statement, or else the one around it, and whether a function holds that."""
    starting: dict[int, tuple[Node, bool]] = {}
    around: dict[int, tuple[Node, bool]] = {}
    pending = [(root, False, (root, False))]
    while pending:
        node, in_function, statement = pending.pop()
        found = starting if statement[0] == node and node != root else around
        found.setdefault(node.start_point.row + 1, statement)
        in_function = node.type in FUNCTIONS or (in_function and node.type != "class_body")
        for child in reversed(node.named_children):
            if child.type not in ("comment", "decorator"):
                own = (child, in_function) if _is_statement(child, node) else statement
                pending.append((child, in_function, own))
    return around | starting


def _is_statement(node: Node, parent: Node) -> bool:
    return parent.type in _BLOCKS or node.type == "if_statement" or node == braceless_body(parent)


def _spans(statement: Node, in_function: bool) -> tuple[list[tuple[int, int]], bool]:
    parent = statement.parent
    if parent and parent.type == "switch_case" and statement == parent.child_by_field_name("value"):
        # A label is no step of its own. It leads to the next statement, which may be a later label's.
        return [(statement.end_byte, (parent.parent or parent).end_byte)], False
    inner = statement.child_by_field_name("declaration") or statement
    if inner.type in _DECLARED_FUNCTIONS:
        return [_body_span(inner)], True
    if not in_function:
        if functions := list(_functions_on(statement, statement.start_point.row)):
            return list(map(_body_span, functions)), True
        if inner.type in _CLASSES or (statement.child_by_field_name("value") or inner).type == "class":
            return [], False
    # These parts run before what is written to their left, which may not run at all.
    first = [child.child_by_field_name("value") for child in inner.named_children[:1]]
    first += [inner.child_by_field_name("right")] if inner.type == "for_in_statement" else []
    spans = [(node.start_byte, node.end_byte) for node in (statement, *first) if node]
    is_arrow_body = parent is not None and parent.type == "arrow_function"
    return spans, in_function and (is_arrow_body or statement.type in _ALWAYS_CODE)


def _functions_on(statement: Node, row: int) -> Iterator[Node]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type in FUNCTIONS:
            yield node
        else:
            pending += [child for child in node.named_children if child.start_point.row == row]


def _body_span(function: Node) -> tuple[int, int]:
    body = function.child_by_field_name("body") or function
    if body.type != "statement_block":
        return body.start_byte, body.end_byte
    hoisted = _DECLARED_FUNCTIONS | _CLASSES | {"comment"}
    steps = [child for child in body.named_children if child.type not in hoisted]
    return (steps[0].start_byte, steps[-1].end_byte) if steps else (body.end_byte - 1, body.end_byte)
