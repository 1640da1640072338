"""Describe what differs between two trees, file by file and line by line."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pdks_core.text import split_lines

Content = Literal["text", "binary", "too large", "symlink", "submodule"]


@dataclass(frozen=True)
class Hunk:
    """A run of replaced lines, with no context. Where a side is empty, its start is the line that follows."""

    old_start: int
    removed: tuple[str, ...]
    new_start: int
    added: tuple[str, ...]

    @property
    def old_lines(self) -> range:
        return range(self.old_start, self.old_start + len(self.removed))

    @property
    def new_lines(self) -> range:
        return range(self.new_start, self.new_start + len(self.added))


@dataclass(frozen=True)
class FileChange:
    """One file that was added, edited, moved or deleted, with its hunks."""

    old_path: str | None
    new_path: str | None
    content: Content = "text"
    hunks: tuple[Hunk, ...] = ()

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for path in (self.old_path, self.new_path) if path))

    @property
    def status(self) -> Literal["added", "deleted", "modified", "renamed"]:
        if self.old_path is None:
            return "added"
        if self.new_path is None:
            return "deleted"
        return "modified" if self.old_path == self.new_path else "renamed"

    @property
    def size(self) -> int:
        return sum(len(hunk.removed) + len(hunk.added) for hunk in self.hunks)

    def old_line(self, new_line: int) -> int:
        """Return the number that a line of head had in base; for an added line, where its hunk starts."""
        shift = 0
        for hunk in self.hunks:
            if new_line in hunk.new_lines:
                return hunk.old_start
            if hunk.new_lines.stop <= new_line:
                shift = hunk.old_lines.stop - hunk.new_lines.stop
        return new_line + shift


def undo(text: str, hunks: Iterable[Hunk]) -> str:
    """Return head's text with these hunks put back as base had them."""
    lines = split_lines(text)
    for hunk in sorted(hunks, key=lambda hunk: hunk.new_start, reverse=True):
        lines[hunk.new_start - 1 : hunk.new_lines.stop - 1] = hunk.removed
    return "".join(f"{line}\n" for line in lines)
