"""Find the functions that a change alters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from pdks_core.change import FileChange, Hunk
from pdks_core.languages import text_of, walk
from pdks_verify.differential.script import ChangedSymbol
from pdks_verify.languages.javascript.differential.source_functions import (
    SourceFunction,
    code_of,
    constants_in,
    functions_in,
    line_of,
)
from pdks_verify.languages.javascript.differential.syntax import (
    NAME,
    field,
)
from pdks_verify.languages.javascript.differential.twins import Twins, hunks_between

_MOST_USERS = 12


@dataclass(frozen=True)
class ChangedFunction:
    """A function on both sides, of which base may lack it, and the constants that changed under it."""

    symbol: ChangedSymbol
    new: SourceFunction
    old: SourceFunction | None
    constants: tuple[Node, ...] = ()


def changed_functions(
    twins: Twins, changes: Iterable[FileChange], others: list[str], *, with_moves: bool = False
) -> list[ChangedFunction]:
    """Return the edited functions, and those that use an edited constant, there or in one of the `others`.

    One that only moved to another file counts if `with_moves`.
    """
    found: dict[tuple[str, str], ChangedFunction] = {}
    changes = list(changes)
    for change in changes:
        for key, new in functions_in(twins.snapshot.head, change.path).items():
            old = twins.of_function(key, new)
            has_moved = old is not None and old.path != change.old_path
            if old is None or old.code != new.code or (has_moved and with_moves):
                hunks = hunks_between(old.node, new.node) if old and has_moved else change.hunks
                found[change.path, key] = _edited(hunks, new, old)
    for change in changes:
        for constant in _changed_constants(twins, change.path):
            for key, user in list(_users(twins, change.path, constant, others))[:_MOST_USERS]:
                found.setdefault((user.new.path, key), user)
    return list(found.values())


def _edited(hunks: Sequence[Hunk], new: SourceFunction, old: SourceFunction | None) -> ChangedFunction:
    new_lines = {line for hunk in hunks for line in hunk.new_lines}
    added = new.spots_on(new_lines)
    old_lines = {line for hunk in hunks for line in hunk.old_lines}
    removed = old.spots_on(old_lines) | old.branches_on(old_lines) if old else frozenset()
    edited_spots = added or new.spots_on({hunk.new_start for hunk in hunks})
    place = min(edited_spots, default=(new.path, line_of(new.marked[0])))
    old_spots = old.spots if old else frozenset()
    symbol = ChangedSymbol(
        new.name,
        place,
        new.spots,
        edited_spots,
        old_spots,
        removed,
        is_new=old is None,
        edited_branches=new.branches_on(new_lines),
    )
    return ChangedFunction(symbol, new, old)


def _changed_constants(twins: Twins, path: str) -> Iterator[list[Node]]:
    """Yield each edited constant as head and base have it, and then the constants that are made from it."""
    new = constants_in(twins.snapshot.head, path)
    old = {name: twin for name, it in new.items() if (twin := twins.of_constant(path, name, it))}
    data = {name: code_of(node, with_functions=False) for name, node in new.items()}
    for name in (it for it in new if it in old and data[it] != code_of(old[it], with_functions=False)):
        made = [node for other, node in new.items() if other != name and name in NAME.findall(text_of(node))]
        yield [new[name], old[name], *made]


def _users(
    twins: Twins, path: str, constants: list[Node], others: list[str]
) -> Iterator[tuple[str, ChangedFunction]]:
    names = {NAME.findall(text_of(field(it, "name") or field(it, "property")))[0] for it in constants}
    use = re.compile(rf"(?<![\w$])({'|'.join(map(re.escape, sorted(names)))})(?![\w$])")
    head = twins.snapshot.head
    for file in (it for it in dict.fromkeys([path, *others]) if use.search(head.text(it) or "")):
        for key, new in functions_in(head, file).items():
            lines = {
                it.start_point.row + 1 for it in walk(new.node) if not it.child_count and text_of(it) in names
            }
            if lines and (old := twins.of_function(key, new)):
                place = (path, constants[0].start_point.row + 1)
                symbol = ChangedSymbol(
                    new.name, place, new.spots, new.spots_on(lines), old.spots, is_at_place=True
                )
                yield key, ChangedFunction(symbol, new, old, tuple(constants[:2]))
