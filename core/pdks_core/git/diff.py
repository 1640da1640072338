"""Compare two trees. Only plumbing commands run, so the user's diff settings change nothing."""

import re
from collections.abc import Iterator

from pdks_core.change import Content, FileChange, Hunk
from pdks_core.git.objects import LARGEST_TEXT, SUBMODULE, SYMLINK, Tree
from pdks_core.git.repository import fields
from pdks_core.text import split_lines

_Ranges = list[tuple[int, int, int, int]]
_PATCH = ("-U0", "--full-index", "--no-ext-diff", "--no-textconv", "--ignore-cr-at-eol")
_LANDMARK = re.compile(
    rb"^(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@|(Binary files ))", re.MULTILINE
)


def compare(base: Tree, head: Tree) -> tuple[FileChange, ...]:
    pairs = list(changed_paths(base, head))
    ranges: dict[tuple[str, str], _Ranges | None] = {}
    if any(old and new for old, new in pairs):
        arguments = ("diff-tree", "-r", "-p", "-M", "--diff-filter=MR", *_PATCH, base.id, head.id)
        ranges = _read_ranges(base.store.git("-c", f"core.bigFileThreshold={LARGEST_TEXT}", *arguments))
    return tuple(_file_change(base, head, old, new, ranges) for old, new in pairs)


def changed_paths(base: Tree, head: Tree) -> Iterator[tuple[str | None, str | None]]:
    arguments = ("diff-tree", "-r", "-z", "-M", "--name-status", "--ignore-submodules=none")
    records = iter(fields(base.store.git(*arguments, base.id, head.id)))
    for status in records:
        path = next(records)
        if status.startswith("R"):
            yield path, next(records)
        else:
            yield (None if status == "A" else path), (None if status == "D" else path)


def _read_ranges(patch: bytes) -> dict[tuple[str, str], _Ranges | None]:
    """Return the hunk ranges by pair of blob ids, or None where git saw no text.

    Using the ids spares us git's quoting of paths.
    """
    found: dict[tuple[str, str], _Ranges | None] = {}
    blobs, ranges = ("", ""), _Ranges()
    for match in _LANDMARK.finditer(patch):
        if match[1]:
            blobs, ranges = (match[1].decode(), match[2].decode()), []
            found[blobs] = ranges
        elif match[7]:
            found[blobs] = None
        else:
            ranges.append((int(match[3]), int(match[4] or 1), int(match[5]), int(match[6] or 1)))
    return found


def _file_change(
    base: Tree, head: Tree, old: str | None, new: str | None, known: dict[tuple[str, str], _Ranges | None]
) -> FileChange:
    if content := _unreadable(head, new) if new else _unreadable(base, old or ""):
        return FileChange(old, new, content)
    old_text, new_text = base.text(old) if old else None, head.text(new) if new else None
    if (new_text if new else old_text) is None:
        return FileChange(old, new, "binary")
    before, after = split_lines(old_text or ""), split_lines(new_text or "")
    if before == after:
        return FileChange(old, new)
    if not (old and new and before and after):
        return FileChange(old, new, hunks=(Hunk(1, tuple(before), 1, tuple(after)),))
    ranges = known.get((base.entries[old].id, head.entries[new].id)) or _ranges_between(base, before, after)
    hunks = (_hunk(before, after, *numbers) for numbers in ranges)
    return FileChange(old, new, hunks=tuple(hunk for hunk in hunks if hunk.removed != hunk.added))


def _unreadable(tree: Tree, path: str) -> Content | None:
    entry = tree.entries[path]
    if entry.mode == SYMLINK:
        return "symlink"
    if entry.mode == SUBMODULE:
        return "submodule"
    return "too large" if tree.size(path) > LARGEST_TEXT else None


def _ranges_between(tree: Tree, before: list[str], after: list[str]) -> _Ranges:
    """Diff text that git took for binary: UTF-16, or a file that an attribute marks `-diff`."""
    old, new = (tree.store.add_blob("\n".join([*lines, ""]).encode()).id for lines in (before, after))
    with tree.store.index() as index:
        patch = tree.store.git("diff", "--text", "--no-color", *_PATCH, old, new, index=index)
    return _read_ranges(patch).get((old, new)) or []


def _hunk(before: list[str], after: list[str], old: int, removed: int, new: int, added: int) -> Hunk:
    old, new = old + (removed == 0), new + (added == 0)
    return Hunk(old, tuple(before[old - 1 : old - 1 + removed]), new, tuple(after[new - 1 : new - 1 + added]))
