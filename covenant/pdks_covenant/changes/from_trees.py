"""Read a change set from two git trees."""

import os
import posixpath

from pdks_core.git.diff import changed_paths
from pdks_core.git.objects import SUBMODULE, SYMLINK, Tree
from pdks_covenant.changes.change_set import ChangeSet, Versions
from pdks_covenant.workspace import LARGEST_TEXT

_MOST_LINKS = 8


class TreeChangeSet(ChangeSet):
    """The change set between two git trees."""

    def __init__(self, root: str, base: Tree, head: Tree) -> None:
        """Compare the trees. If `root` is a subfolder of the repository, only its files are seen."""
        folder = os.path.relpath(os.path.realpath(root), base.store.repository.root).replace(os.sep, "/")
        self._prefix = "" if folder == "." else f"{folder}/"
        self._base, self._head = base, head
        pairs = ((self._inside(old), self._inside(new)) for old, new in changed_paths(base, head))
        super().__init__(root, [pair for pair in pairs if any(pair)])

    def read_bytes(self, path: str) -> bytes | None:
        path = self._prefix + path
        for _ in range(_MOST_LINKS):
            entry = self._head.entries.get(path)
            if entry is None or entry.mode != SYMLINK:
                break
            target = os.fsdecode(self._head.store.read_blob(entry.id))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        return _content(self._head, path)

    def before(self, path: str) -> bytes | None:
        return _content(self._base, self._prefix + path)

    def versions(self, index: int) -> Versions:
        old, new = self.pairs[index]
        return Versions(
            _content(self._base, self._prefix + old) if old else None,
            _content(self._head, self._prefix + new) if new else None,
        )

    def _inside(self, path: str | None) -> str | None:
        return path.removeprefix(self._prefix) if path and path.startswith(self._prefix) else None


def _content(tree: Tree, path: str) -> bytes | None:
    entry = tree.entries.get(path)
    if entry is None or entry.mode == SUBMODULE:
        return None
    # Zeros of a length past the limit stand for a file that is not worth loading, and occupy no memory.
    return bytes(LARGEST_TEXT + 1) if tree.size(path) > LARGEST_TEXT else tree.store.read_blob(entry.id)
