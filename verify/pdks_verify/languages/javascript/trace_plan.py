"""Choose the stretches of code that a traced run watches: a breakpoint on every line would cost too much."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import BaseModel
from tree_sitter import Node

from pdks_core.change import FileChange
from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_product
from pdks_verify.languages.javascript.lines import is_built
from pdks_verify.languages.javascript.packages import SUFFIXES
from pdks_verify.languages.javascript.spans import (
    FUNCTIONS,
    Span,
    entry_spans,
    positions_in,
    targets_of,
)
from pdks_verify.syntax.outline import Outline, Symbol, outline_in

_TEST_CALL = re.compile(rb"(it|test|specify)\b")


class TracePlan(BaseModel, frozen=True):
    """What a traced run was asked to watch."""

    test_file: str
    stretches: dict[str, dict[int, int]]
    """By file, the first and last line of each stretch."""


@dataclass(frozen=True)
class Stretch:
    """Lines that did not run unless the code of one of the spans did."""

    lines: range
    spans: tuple[Span, ...]


def stretches_to_watch(snapshot: Snapshot, tree: Tree, test_file: str) -> dict[str, list[Stretch]]:
    """Return the functions of each changed source file, and more that depends on the test file.

    Of a proof, that is its assertions. For a test of the project, it is each edit: a proof does without
    those, as a function with a breakpoint that is never hit stays slow.
    """
    is_proof = test_file not in snapshot.head and test_file not in snapshot.base
    found = {test_file: list(_assertions(outline_in(tree, test_file))) if is_proof else []}
    for change in snapshot.changes:
        for path in change.paths:
            if path in tree and path.endswith(SUFFIXES) and is_product(path) and not is_built(path):
                file = outline_in(tree, path)
                functions = _functions(file, _changed_from_outside(snapshot, change) if is_proof else set())
                stretches = [*(() if is_proof else _edits(file, change)), *functions]
                found[path] = list({stretch.lines.start: stretch for stretch in stretches}.values())
    return found


def _functions(file: Outline, left_out: set[str]) -> list[Stretch]:
    position, spans = positions_in(file), dict[Symbol, list[Span]]()
    for symbol, function in _outermost_functions(file):
        spans.setdefault(symbol, []).extend((position(a), position(b)) for a, b in entry_spans(function))
    return [Stretch(it.lines, tuple(own)) for it, own in spans.items() if it.qualified not in left_out]


def _changed_from_outside(snapshot: Snapshot, change: FileChange) -> set[str]:
    """Name the functions that a true claim may accuse although their bodies never run.

    An `export`, a parameter or a decorator acts before the body does. And a claim about code that
    was removed points at whatever follows it.
    """
    head = outline_in(snapshot.head, change.path)
    before, after = _headings(outline_in(snapshot.base, snapshot.base_path(change.path))), _headings(head)
    following = [head.symbol_at(hunk.new_start) for hunk in change.hunks if not hunk.added]
    gaps = {hunk.new_start for hunk in change.hunks}
    return {name for name in before.keys() & after.keys() if before[name] != after[name]} | {
        symbol.qualified for symbol in following if symbol and symbol.lines.start in gaps
    }


def _outermost_functions(file: Outline) -> Iterator[tuple[Symbol, Node]]:
    pending = [file.root] if file.root else []
    while pending:
        node = pending.pop()
        symbol = file.symbol_at(node.start_point.row + 1) if node.type in FUNCTIONS else None
        if symbol and symbol.is_function:
            yield symbol, node
        else:
            pending += node.named_children


def _headings(file: Outline) -> dict[str, list[str]]:
    """Return, by name, the code of each function up to its body."""
    found: dict[str, list[str]] = {}
    for symbol, function in _outermost_functions(file):
        row, column = (function.child_by_field_name("body") or function).start_point
        last = file.source(range(row + 1, row + 2)).encode()[:column].decode(errors="replace")
        found.setdefault(symbol.qualified, []).append(file.code(range(symbol.lines.start, row + 1)) + last)
    return found


def _edits(file: Outline, change: FileChange) -> Iterator[Stretch]:
    targets = targets_of(file, [line for hunk in change.hunks for line in hunk.new_lines])
    for hunk in change.hunks:
        spans = [span for line in hunk.new_lines if line in targets for span in targets[line].spans]
        symbol = file.symbol_at(hunk.new_start)
        if spans and symbol and symbol.is_function and hunk.new_lines[-1] in symbol.lines:
            yield Stretch(hunk.new_lines, tuple(spans))


def _assertions(file: Outline) -> Iterator[Stretch]:
    """Yield the calls that begin a line of a test's own body.

    Not to reach a `throw`, a `catch` or a callback may be just what passing means.
    """
    position = positions_in(file)
    pending = [(file.root, False)] if file.root else []
    while pending:
        node, is_in_test = pending.pop()
        if node.type in FUNCTIONS:
            call = node.parent.parent if node.parent and node.parent.type == "arguments" else None
            is_in_test = bool(call and _TEST_CALL.match(call.text or b""))
        (first, column), (last, _) = node.start_point, node.end_point
        if is_in_test and node.type == "expression_statement":
            if not file.source(range(first + 1, first + 2))[:column].strip():
                span = (position(node.start_byte), position(node.end_byte))
                yield Stretch(range(first + 1, last + 2), (span,))
        elif node.type != "catch_clause":
            pending += [(child, is_in_test) for child in node.named_children]
