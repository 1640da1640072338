"""Find what has changed since the person's message, which is what `changed` means at a stop."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from itertools import takewhile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.gates.worktree import Worktree

_MOST_HASHED, _LARGEST_HASHED = 500, 1_000_000


class Turn:
    """Compares the working tree with its state at the start of the agent's turn."""

    def __init__(self, worktree: Worktree, git_dir: str, branch: str) -> None:
        self._worktree = worktree
        self._reflog = os.path.join(git_dir, "logs", "HEAD")
        self._branch = branch

    def start(self) -> dict[str, Any]:
        """Describe the present state, for the other methods to compare with."""
        paths = self._worktree.changed()
        return {
            "head": self._worktree.head,
            "branch": self._branch,
            "reflog": os.path.getsize(self._reflog) if os.path.isfile(self._reflog) else None,
            "files": {path: self._version(path, len(paths)) for path in paths},
        }

    def changed(self, start: dict[str, Any]) -> list[str]:
        """List the paths that differ from the start, in the working tree or in HEAD."""
        before, now = start["files"], set(self._worktree.changed())
        edited = [
            path
            for path in {*before, *now}
            if path not in now or path not in before or before[path] != self._version(path, len(before))
        ]
        return sorted({*edited, *self._committed_lines(start)})

    def changed_lines(self, start: dict[str, Any]) -> dict[str, int]:
        committed, uncommitted = self._committed_lines(start), self._worktree.changed_lines()
        return {path: committed.get(path, 0) + uncommitted.get(path, 0) for path in self.changed(start)}

    def _committed_lines(self, start: dict[str, Any]) -> dict[str, int]:
        worktree, base = self._worktree, self._base(start)
        if base == worktree.head or not worktree.head:
            return {}
        empty_or_base = base or worktree.git("hash-object", "-t", "tree", "--stdin")[0]
        return worktree.numstat("diff", empty_or_base, worktree.head)

    def _base(self, start: dict[str, Any]) -> str:
        """Return the commit that the turn's own commits build on. Switching to a branch is no change."""
        moves = []
        if start["reflog"] is not None and (self._branch != start["branch"] or not self._branch):
            with suppress(OSError), open(self._reflog, "rb") as reflog:
                reflog.seek(start["reflog"])
                moves = reflog.readlines()
        switches = list(takewhile(lambda move: b"\tcheckout: " in move, moves))
        return switches[-1].split()[1].decode() if switches else str(start["head"])

    def _version(self, path: str, among: int) -> str:
        """Name a file's content. Where reading would take long, its size and time stand in."""
        import hashlib

        full = os.path.join(self._worktree.root, path)
        try:
            found = os.lstat(full)
            if not stat.S_ISREG(found.st_mode) or found.st_size > _LARGEST_HASHED or among > _MOST_HASHED:
                return f"{found.st_mode} {found.st_size} {found.st_ctime_ns}"
            with open(full, "rb") as file:
                return f"{found.st_mode & stat.S_IXUSR} {hashlib.sha256(file.read()).hexdigest()}"
        except OSError:
            return "unreadable"
