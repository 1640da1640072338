"""Rebuild whole files from a diff's hunks and whichever side of each file can be found."""

import io
import os
from collections.abc import Callable, Iterator

from pdks_core.diffs.unified import DiffHunk, DiffSection
from pdks_covenant.changes.change_set import ChangeSet, Versions

FindBlob = Callable[[str], bytes | None]
_REMOVED, _ADDED = ord("-"), ord("+")


class DiffChangeSet(ChangeSet):
    """The change set that a unified diff describes."""

    def __init__(self, root: str, blocks: list[DiffSection], find_blob: FindBlob) -> None:
        super().__init__(
            root, [(None if block.is_copy else block.old_path, block.new_path) for block in blocks]
        )
        self._blocks = blocks
        self._find_blob = find_blob
        self._gone = {old for old, _ in self.pairs}
        self._written = {new: index for index, (_, new) in enumerate(self.pairs)}

    def read_bytes(self, path: str) -> bytes | None:
        if path not in self._written:
            return None if path in self._gone else super().read_bytes(path)
        found = self.versions(self._written[path])
        return found.new if found.new is not None and not found.line_numbers else super().read_bytes(path)

    def versions(self, index: int) -> Versions:
        block = self._blocks[index]
        if block.is_submodule:
            return Versions(None, None)
        if block.is_binary:
            return Versions(self._blob(block.old_id), self._blob(block.new_id) or self._disk(block.new_path))
        if block.old_path is None:
            new = patched(b"", block.hunks, _REMOVED)
            return _hunks_alone(block) if new is None else Versions(None, new)
        if block.new_path is None:
            old = patched(b"", block.hunks, _ADDED) if block.hunks else self._blob(block.old_id) or b""
            return _hunks_alone(block) if old is None else Versions(old, None)
        rebuilt = (each for each in self._attempts(block) if each.old is not None and each.new is not None)
        return next(rebuilt, None) or _hunks_alone(block)

    def _attempts(self, block: DiffSection) -> Iterator[Versions]:
        def forwards(old: bytes | None) -> Versions:
            return Versions(old, None if old is None else patched(old, block.hunks, _REMOVED))

        def backwards(new: bytes | None) -> Versions:
            return Versions(None if new is None else patched(new, block.hunks, _ADDED), new)

        old = self._blob(block.old_id)
        yield forwards(old)
        # Hunks made with `-w` or a textconv filter fit neither side.
        yield Versions(old, self._blob(block.new_id))
        yield backwards(self._blob(block.new_id))
        if not block.hunks:
            yield forwards(self._find_blob(f"HEAD:{block.old_path}"))
        yield backwards(self._disk(block.new_path))
        yield forwards(self._disk(block.old_path))
        yield forwards(self._find_blob(f"HEAD:{block.old_path}"))

    def _blob(self, blob_id: str | None) -> bytes | None:
        return self._find_blob(blob_id) if blob_id else None

    def _disk(self, path: str | None) -> bytes | None:
        inside = path and self.relative(os.path.realpath(os.path.join(self.root, path.replace("\0", ""))))
        return super().read_bytes(inside) if inside else None


def patched(data: bytes, hunks: list[DiffHunk], has: int) -> bytes | None:
    """Return the other side of `data`, which holds the lines marked `has`; None if the hunks do not fit."""
    lines, result, at = io.BytesIO(data).readlines(), [], 0
    for hunk in hunks:
        start = hunk.old_start if has == _REMOVED else hunk.new_start
        expected = [line[1:] for line in hunk.lines if line[0] in (has, 0x20)]
        if not at <= start <= len(lines) or lines[start : start + len(expected)] != expected:
            return None
        result += [*lines[at:start], *(line[1:] for line in hunk.lines if line[0] != has)]
        at = start + len(expected)
    return b"".join(result + lines[at:])


def _hunks_alone(block: DiffSection) -> Versions:
    old_numbers, old = _own_lines(block, _REMOVED)
    new_numbers, new = _own_lines(block, _ADDED)
    return Versions(old, new, {"pre": old_numbers, "post": new_numbers})


def _own_lines(block: DiffSection, mark: int) -> tuple[list[int], bytes]:
    found = []
    for hunk in block.hunks:
        side = (line for line in hunk.lines if line[0] in (mark, 0x20))
        start = hunk.old_start if mark == _REMOVED else hunk.new_start
        found += [(number, line[1:]) for number, line in enumerate(side, start + 1) if line[0] == mark]
    return [number for number, _ in found], b"\n".join(line.removesuffix(b"\n") for _, line in found)
