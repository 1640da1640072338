"""Compute the tree id that the working tree would have with everything staged, or a hash of part of it."""

from __future__ import annotations

import os
import time

from pdks_core.state import load_json, save_json
from pdks_covenant.gates.matching import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.worktree import Worktree

_SETTLED_NS = 50_000_000


class Fingerprints:
    """The working tree's hashes, cached until HEAD, the list of changed files or one of them changes."""

    def __init__(self, worktree: Worktree, git_dir: str, common_dir: str, folder: str) -> None:
        self._worktree = worktree
        self._index = os.path.join(git_dir, "index")
        self._objects = os.path.join(common_dir, "objects")
        self._folder = folder
        self._path = os.path.join(folder, "fingerprint.json")

    def of(self, scope: list[str]) -> str:
        """Return a hash of the files in scope; with no scope, the tree id."""
        self._worktree.require_whole()
        head, tracked, untracked = self._worktree.status
        stamps = {path: self._stamp(path) for path in tracked + untracked}
        known, name = load_json(self._path), "|".join(scope)
        hashes = known["hashes"] if known.get("of") == [head, stamps] else {}
        if name not in hashes:
            hashes[name] = self._compute(list(stamps), scope)
            # A second write within one tick of the file system's clock would leave the same stamp.
            if all(stamp is None or stamp[0] < time.time_ns() - _SETTLED_NS for stamp in stamps.values()):
                save_json(self._path, {"of": [head, stamps], "hashes": hashes})
        return str(hashes[name])

    def _stamp(self, path: str) -> list[int] | None:
        full = os.path.join(self._worktree.top, path)
        if not os.path.lexists(full):
            return None
        found = os.lstat(full)
        # A submodule can move to another commit while its folder stays as it is.
        return [time.time_ns() if os.path.isdir(full) else found.st_ctime_ns, found.st_size, found.st_ino]

    def _compute(self, paths: list[str], scope: list[str]) -> str:
        import hashlib
        import shutil
        import tempfile

        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            index = os.path.join(scratch, "index")
            if os.path.exists(self._index):
                shutil.copy2(self._index, index)
            private = {"GIT_INDEX_FILE": index, "GIT_OBJECT_DIRECTORY": scratch}
            private["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = (
                f'"{self._objects}"' if os.pathsep in self._objects else self._objects
            )

            def git(*arguments: str, stdin: bytes = b"") -> list[str]:
                settings = (
                    "core.splitIndex=false",
                    f"core.hooksPath={os.devnull}",
                    "core.safecrlf=false",
                    "index.skipHash=true",
                )
                options = (word for setting in settings for word in ("-c", setting))
                return self._worktree.git(
                    "-C", self._worktree.top, *options, *arguments, stdin=stdin, allow=0, **private
                )

            if paths:
                update = ("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
                git(*update, stdin=os.fsencode("".join(f"{path}\0" for path in paths)))
            if not scope:
                return git("write-tree", "--missing-ok")[0]
            records = (record.partition("\t") for record in git("ls-files", "-z", "--stage"))
            prefix = self._worktree.prefix
            entries = {
                path.removeprefix(prefix): details for details, _, path in records if path.startswith(prefix)
            }
            return hashlib.sha256(
                ascii([(path, entries[path]) for path in matching(scope, entries)]).encode()
            ).hexdigest()
