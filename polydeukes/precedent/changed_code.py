"""Find the functions that a change edits, and those that its new functions imitate."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from pdks_core.change import FileChange
from pdks_core.code_phrases import Phrase, phrases, tokens
from pdks_core.redaction import Redactor, is_secret_file
from pdks_core.snapshot import Snapshot
from pdks_memory.precedent.closeness import ChangedPlace
from pdks_memory.precedent.history import PastChange, read_history
from pdks_verify.file_kinds import is_code
from pdks_verify.static.lookup import files_with_words
from pdks_verify.syntax.outline import Outline, Symbol, outline, outline_in

_MOST_NEIGHBOURS, _MOST_NEW_FUNCTIONS, _FEWEST_SHARED, _LEAST_LIKENESS = 30, 20, 10, 0.3
_FILES_OF_A_RARE_NAME = 3


def is_source(path: str) -> bool:
    """Return whether the file's history can tell of the product's faults."""
    return is_code(path) and not is_secret_file(path)


def is_rare(snapshot: Snapshot, name: str) -> bool:
    """Return whether few of base's source files have the name."""
    return sum(map(is_source, files_with_words(snapshot.base, [name]))) <= _FILES_OF_A_RARE_NAME


def edited_places(snapshot: Snapshot, changes: Sequence[FileChange]) -> list[ChangedPlace]:
    return [place for change in changes for place in _edited(change, *_sides(snapshot, change))]


def changed_places(
    snapshot: Snapshot, changes: Sequence[FileChange], may_read: Callable[[str], bool]
) -> list[ChangedPlace]:
    """Return the places that are edited, then those that are imitated."""
    changes = [
        change for change in changes if change.hunks and is_source(change.path) and may_read(change.path)
    ]
    places = edited_places(snapshot, changes)
    sides = (_sides(snapshot, change) for change in changes)
    new = (
        (after, it) for before, after in sides for it in _functions(after) if not before.find(it.qualified)
    )
    for file, symbol in islice(new, _MOST_NEW_FUNCTIONS):
        models = [
            outline_in(snapshot.base, path) for path in _neighbours(snapshot, file.path) if may_read(path)
        ]
        places += _imitated(file, symbol, models)
    return places


def history_of(
    snapshot: Snapshot, places: Sequence[ChangedPlace], may_read: Callable[[str], bool]
) -> list[PastChange]:
    """Return base's commits on the files of these places, wherever their lines came from."""
    if snapshot.base_commit is None:
        return []
    wanted: dict[str, set[Phrase]] = defaultdict(set)
    for place in places:
        wanted[place.path] |= place.telling
    return read_history(
        snapshot.repository, snapshot.base_commit, wanted, lambda path: is_source(path) and may_read(path)
    )


def _sides(snapshot: Snapshot, change: FileChange) -> tuple[Outline, Outline]:
    """Return both sides with their keys masked. Once a line is quoted alone, it may not look like one."""
    mask, old_path = Redactor(os.environ).certain, change.old_path or change.path
    before, after = snapshot.base.text(old_path) or "", snapshot.head.text(change.path) or ""
    return outline(old_path, mask(before)), outline(change.path, mask(after))


def _edited(change: FileChange, before: Outline, after: Outline) -> Iterator[ChangedPlace]:
    at: dict[Symbol | None, list[int]] = defaultdict(list)
    removed: dict[Symbol | None, list[str]] = defaultdict(list)
    added: dict[Symbol | None, list[str]] = defaultdict(list)
    for hunk in change.hunks:
        for number, line in _code(before, hunk.old_lines).items():
            symbol = _function_at(before, number)
            at[symbol].append(number)
            removed[symbol].append(line)
        for number, line in _code(after, hunk.new_lines).items():
            now = _function_at(after, number)
            namesakes = before.find(now.qualified) if now else []
            symbol = min(namesakes, key=lambda it: abs(it.lines.start - hunk.old_start), default=None)
            at[symbol].append(hunk.old_start)
            added[symbol].append(line)
    for symbol, numbers in at.items():
        lines = _code(before, symbol.lines if symbol else [n for n in numbers if not _function_at(before, n)])
        name = symbol.qualified if symbol else ""
        yield ChangedPlace(before.path, name, lines, before.lines, numbers, removed[symbol], added[symbol])


def _imitated(file: Outline, new: Symbol, models: Sequence[Outline]) -> Iterator[ChangedPlace]:
    """Yield the function that is most like the new one, if any is much like it."""
    written = list(_code(file, new.lines).values())
    own = _long_phrases(file, new)

    def likeness(candidate: tuple[Outline, Symbol]) -> float:
        other = _long_phrases(*candidate)
        shared = len(own & other)
        return shared / (len(own) * len(other)) ** 0.5 if shared >= _FEWEST_SHARED else 0

    best = max(
        ((model, symbol) for model in models for symbol in _functions(model)), key=likeness, default=None
    )
    if best and likeness(best) >= _LEAST_LIKENESS:
        model, symbol = best
        lines = _code(model, symbol.lines)
        yield ChangedPlace(
            model.path, symbol.qualified, lines, model.lines, added=written, imitated_by=new.name
        )


def _neighbours(snapshot: Snapshot, path: str) -> list[str]:
    """Return the file as base names it, and others of its kind in its folder."""
    own = PurePosixPath(snapshot.base_path(path))
    alike = (
        it
        for it in snapshot.base.entries
        if it.endswith(own.suffix) and PurePosixPath(it).parent == own.parent
    )
    return sorted(filter(is_source, alike), key=lambda it: it != str(own))[:_MOST_NEIGHBOURS]


@lru_cache(maxsize=2000)
def _long_phrases(file: Outline, symbol: Symbol) -> set[Phrase]:
    return {phrase for phrase in phrases(_code(file, symbol.lines).values()) if len(phrase) > 1}


def _functions(file: Outline) -> list[Symbol]:
    return [symbol for symbol in file.symbols if _function_at(file, symbol.lines.stop - 1) == symbol]


def _function_at(file: Outline, line: int) -> Symbol | None:
    symbol = file.symbol_at(line)
    return symbol if symbol and symbol.is_function else None


def _code(file: Outline, numbers: Sequence[int]) -> dict[int, str]:
    lines = {n: file.lines[n - 1] for n in numbers if n in file.all_lines and not file.remark_at(n)}
    return {number: line for number, line in lines.items() if tokens(line)}
