"""Find the edits of a change that lie in the accused code, or in something that it uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pdks_core.change import FileChange, Hunk, undo
from pdks_core.git.objects import Tree, TreeEntry
from pdks_core.languages import grammar_of
from pdks_core.snapshot import Snapshot
from pdks_verify.cases import Place
from pdks_verify.file_kinds import is_product
from pdks_verify.runners.report import Trace
from pdks_verify.syntax.outline import Outline, names_in, outline_in
from pdks_verify.trial.places import paragraph_at

_CONSTRUCTORS = {"__init__", "__post_init__", "constructor", "new"}


@dataclass(frozen=True)
class ChangedHunk:
    """One edit, with the file that it is in."""

    change: FileChange
    hunk: Hunk | None
    """None for a file that changed other than line by line."""


def product_edits(snapshot: Snapshot) -> list[ChangedHunk]:
    changes = (change for change in snapshot.changes if is_product(change.path))
    edits = (ChangedHunk(change, hunk) for change in changes for hunk in change.hunks or (None,))
    return [edit for edit in edits if not _edits_only_tests(snapshot, edit)]


def _edits_only_tests(snapshot: Snapshot, edit: ChangedHunk) -> bool:
    if edit.hunk is None or not edit.change.path.endswith(".rs"):
        return False
    sides = zip(
        _both_sides(snapshot, edit.change.path), (edit.hunk.new_lines, edit.hunk.old_lines), strict=True
    )
    return all(n in file.test_lines or not file.lines[n - 1].strip() for file, lines in sides for n in lines)


def edits_in_reach(
    snapshot: Snapshot, place: Place, trace: Trace | None, removed_name: str = ""
) -> list[ChangedHunk]:
    edits = product_edits(snapshot)
    paths = {
        place.path,
        *(edit.change.path for edit in edits),
        *filter(is_product, trace.lines if trace else ()),
    }
    files = [file for path in sorted(paths) if grammar_of(path) for file in _both_sides(snapshot, path)]
    names = _names_used(_both_sides(snapshot, place.path), place.symbol, files) | {removed_name}

    def is_in_reach(edit: ChangedHunk) -> bool:
        if edit.change.path == place.path and not place.symbol:
            return True
        if grammar_of(edit.change.path) is None:
            is_unknown = trace is None or not trace.would_show(edit.change.path)
            return is_unknown or bool(trace and trace.data_read.intersection(edit.change.paths))
        if edit.hunk is None or edit.change.status != "modified":
            return any(
                symbol.name in names
                for file in _both_sides(snapshot, edit.change.path)
                for symbol in file.symbols
            )
        head, base = _both_sides(snapshot, edit.change.path)
        return _touches(head, edit.hunk.new_lines, names) or _touches(base, edit.hunk.old_lines, names)

    return list(filter(is_in_reach, edits))


def without(snapshot: Snapshot, edits: Sequence[ChangedHunk], *, whole_files: bool = False) -> Tree:
    """Return head with these edits undone."""
    entries: dict[str, TreeEntry | None] = {}
    for change in dict.fromkeys(edit.change for edit in edits):
        hunks = [edit.hunk for edit in edits if edit.change is change and edit.hunk]
        if change.new_path and len(hunks) < len(change.hunks) and not whole_files:
            text = undo(snapshot.head.text(change.new_path) or "", hunks)
            entries[change.new_path] = snapshot.head.entry_with_text(change.new_path, text)
        elif change.old_path:
            entries |= dict.fromkeys(change.paths, snapshot.base.entries[change.old_path])
    return snapshot.head.with_entries(entries)


def runs_accused(file: Outline, symbol: str, trace: Trace, frames: Iterable[tuple[str, int]] = ()) -> bool:
    """Return whether the accused code may have run. Outside a function, loading or reading the file does."""
    if not trace.would_show(file.path):
        return True
    lines = trace.lines.get(file.path, frozenset()) | {line for path, line in frames if path == file.path}
    if functions := [found for found in file.find(symbol) if found.is_function]:
        return any(line in function.lines for function in functions for line in lines)
    return bool(lines) or file.path in trace.lines or file.path in trace.data_read


def _both_sides(snapshot: Snapshot, path: str) -> tuple[Outline, Outline]:
    return outline_in(snapshot.head, path), outline_in(snapshot.base, snapshot.base_path(path))


def _names_used(accused: Iterable[Outline], symbol: str, files: list[Outline]) -> set[str]:
    """Return the names in the accused code, and in the definitions of those names, and so on."""
    names = set(_CONSTRUCTORS) if "." in symbol else set()
    for file in accused:
        for lines in [found.lines for found in file.find(symbol)] if symbol else [file.all_lines]:
            names |= names_in(file.code(lines))
    waiting = [(file, found) for file in files for found in file.symbols]
    while reached := [(file, found) for file, found in waiting if found.name in names]:
        waiting = [(file, found) for file, found in waiting if found.name not in names]
        for file, found in reached:
            names |= names_in(file.code(found.lines))
    return names


def _touches(file: Outline, lines: range, names: set[str]) -> bool:
    for line in lines:
        if not file.lines[line - 1].strip():
            continue
        symbol = file.symbol_at(line)
        if symbol and symbol.name in names:
            return True
        if not (symbol and symbol.is_function) and names & names_in(file.code(paragraph_at(file, line))):
            return True
    return False
