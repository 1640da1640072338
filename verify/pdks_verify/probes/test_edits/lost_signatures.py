"""Find the ways of calling a function that a change takes away.

JavaScript and PHP ignore an argument too many, and TypeScript's overloads are gone at run time, so no error
says that a test's call no longer fits.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from pdks_core.git.objects import Tree
from pdks_core.languages import lines_of, text_of, walk
from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_product
from pdks_verify.runners.report import RecordedTest
from pdks_verify.syntax.outline import names_in, outline_in
from pdks_verify.trial.locate_failure import find_test

_OVERLOADS = ("function_signature", "method_signature")
_MOST_ARGUMENTS = 12

CallShape = tuple[str, int]
"""A function's name, and how many arguments it is given."""


@dataclass(frozen=True)
class _Declaration:
    counts: range
    """How many arguments it takes."""
    is_overload: bool
    types: tuple[str, ...]


def lost_call_shapes(snapshot: Snapshot) -> set[CallShape]:
    """Return the calls that pass a parameter which is gone, or that fit an overload which is gone."""
    paths = [path for change in snapshot.changes for path in change.paths if is_product(path)]
    before, after = (_declarations(tree, paths) for tree in (snapshot.base, snapshot.head))
    return {
        (name, count)
        for name in before.keys() & after.keys()
        for count in _lost_counts(before[name], after[name])
    }


def call_shapes(tree: Tree, test: RecordedTest) -> set[CallShape]:
    """Return the calls that a test makes in its own body."""
    file = outline_in(tree, test.file)
    symbol = find_test(file, test)
    if not (symbol and file.root):
        return set()
    calls = (it for it in walk(file.root) if it.type == "arguments" and lines_of(it).start in symbol.lines)
    return set(map(_shape, calls))


def _shape(arguments: Node) -> CallShape:
    *owners, name = text_of(arguments.prev_named_sibling).split(".")
    count = len(_items(arguments))
    return (owners[-1], count - 1) if owners and name in ("bind", "call") else (name, count)


def _lost_counts(before: list[_Declaration], after: list[_Declaration]) -> Iterator[int]:
    most = max(it.counts.stop for it in after)
    yield from range(most, max(it.counts.stop for it in before))
    old, new = ([it for it in side if it.is_overload] for side in (before, after))
    if len(new) < len(old) and not (new == [] and _takes_a_union(after)):
        kept = {it.types for it in after}
        yield from (count for it in old if it.types not in kept for count in it.counts)


def _takes_a_union(declarations: list[_Declaration]) -> bool:
    """Tell whether overloads may only have been merged into one signature."""
    return any("|" in declared for it in declarations for declared in it.types)


def _declarations(tree: Tree, paths: list[str]) -> dict[str, list[_Declaration]]:
    found: dict[str, list[_Declaration]] = {}
    for root in filter(None, (outline_in(tree, path).root for path in dict.fromkeys(paths))):
        for node in walk(root):
            if node.type == "formal_parameters" and node.parent and (name := _name_of(node.parent)):
                found.setdefault(name, []).append(_declaration(node.parent, _items(node)))
    return found


def _name_of(function: Node) -> str:
    binding = function.parent
    named = function.child_by_field_name("name") or (
        binding and (binding.child_by_field_name("name") or binding.child_by_field_name("left"))
    )
    return text_of(named).rpartition(".")[2]


def _declaration(function: Node, parameters: list[Node]) -> _Declaration:
    is_open = any(text_of(it).startswith("...") for it in parameters)
    is_open = is_open or not {"arguments", "func_get_args"}.isdisjoint(names_in(text_of(function)))
    required = sum(it.type != "optional_parameter" and not text_of(it).startswith("...") for it in parameters)
    return _Declaration(
        range(required, 1 + (_MOST_ARGUMENTS if is_open else len(parameters))),
        function.type in _OVERLOADS,
        tuple(text_of(it.child_by_field_name("type")) for it in parameters),
    )


def _items(listed: Node) -> list[Node]:
    return [it for it in listed.named_children if it.type != "comment"]
