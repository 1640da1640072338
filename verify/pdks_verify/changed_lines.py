"""Work out which lines of a change can be run, and so should be."""

import re
import sys
from collections.abc import Iterator

from pdks_core.change import FileChange, Hunk
from pdks_core.languages import grammar_of, text_of
from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_code
from pdks_verify.syntax.outline import Outline, names_in, outline_in
from pdks_verify.syntax.statements import Statements, imports_of, statements_of

ChangedLines = dict[str, dict[int, int]]
"""By file, each executable changed line with the first line of its statement."""
ON_LOAD = 0
"""Stands for the statement of a line that runs whenever its file is loaded."""
_IMPORT_WORDS = frozenset({"import", "from", "as", "export", "const", "let", "var", "require"})


def changed_lines(snapshot: Snapshot) -> ChangedLines:
    """Return a key for every changed source file, also where none of its changed lines is executable."""
    edited = (change for change in snapshot.changes if change.new_path and change.hunks)
    sources = [change for change in edited if is_code(change.path) and grammar_of(change.path)]
    found = {change.path: _in_file(*_sides(snapshot, change), change) for change in sources}
    if any(found.values()):
        return found
    # Beside other code, an import that ran would pass for evidence. Alone, it is all that can go wrong.
    return {it.path: dict.fromkeys(_new_imports(*_sides(snapshot, it)), ON_LOAD) for it in sources}


def _sides(snapshot: Snapshot, change: FileChange) -> tuple[Outline, Outline]:
    return outline_in(snapshot.base, change.old_path or ""), outline_in(snapshot.head, change.path)


def _new_imports(old_file: Outline, new_file: Outline) -> Iterator[int]:
    known = _IMPORT_WORDS.union(*(names_in(text_of(node)) for node in imports_of(old_file)))
    for node in imports_of(new_file):
        text = text_of(node)
        module = re.match(r"(?:from|import) (\w+)", text) if new_file.path.endswith(".py") else None
        is_built_in = module[1] in sys.stdlib_module_names if module else "node:" in text
        if names_in(text) - known and not is_built_in:
            yield node.start_point.row + 1


def _in_file(old_file: Outline, new_file: Outline, change: FileChange) -> dict[int, int]:
    old, new = statements_of(old_file), statements_of(new_file)
    lines: set[int] = set()
    for hunk in change.hunks:
        if old.tokens_on(hunk.old_lines) != new.tokens_on(hunk.new_lines):
            written = [line for line in hunk.new_lines if line in new.starts]
            lines.update(written or _beside_removal(hunk, old_file, old, new_file, new))
    not_counted = new_file.test_lines | _headers_of_new_classes(old_file, new_file, new)
    return {line: new.starts[line] for line in sorted(lines - not_counted)}


def _beside_removal(
    hunk: Hunk, old_file: Outline, old: Statements, new_file: Outline, new: Statements
) -> list[int]:
    """Return the line that stands for removed code: the nearest in the same function, or outside all."""
    removed = next((line for line in hunk.old_lines if line in old.starts), None)
    if removed is None or removed in old_file.test_lines:
        return []
    symbol = old_file.symbol_at(removed)
    if symbol is None:
        inside = {line for each in new_file.symbols if each.is_function for line in each.lines}
        near = [line for line in new.starts if line not in inside]
    else:
        near = [line for each in new_file.find(symbol.qualified) for line in each.lines if line in new.starts]
    return sorted(near, key=lambda line: (line < hunk.new_start, abs(line - hunk.new_start)))[:1]


def _headers_of_new_classes(old_file: Outline, new_file: Outline, new: Statements) -> set[int]:
    """Return the lines that only declare a class, which any import of the file would run."""
    known = {symbol.qualified for symbol in old_file.symbols}
    classes = (it for it in new_file.symbols if not it.is_function and it.qualified not in known)
    return {
        line
        for symbol in classes
        for line in _up_to_name(new_file, symbol.lines, symbol.name)
        if line in new.starts
    }


def _up_to_name(file: Outline, lines: range, name: str) -> range:
    named = next((line for line in lines if name in file.code(range(line, line + 1))), lines.start)
    return range(lines.start, named + 1)
