"""Ask git about the working tree. One `git status` answers most questions."""

from __future__ import annotations

import os
import subprocess
from functools import cached_property

from pdks_core.errors import PdksError
from pdks_core.git.foreign import own_untracked
from pdks_covenant.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_STATUS = (
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
)
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_NUMSTAT = ("--numstat", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "--relative")


class NoGitError(PdksError):
    """Git cannot answer for this working tree."""


class Worktree:
    """A project's working tree, with git's answers cached."""

    def __init__(self, root: str, top: str, own_files: Iterable[str] = ()) -> None:
        """Set up the queries.

        `own_files`, such as our log, are not content, or every call would change it.
        """
        self.root = root
        self.top = top or root
        folder = os.path.relpath(root, self.top).replace(os.sep, "/").removesuffix(".")
        self.prefix = f"{folder}/" if root != self.top else folder
        self.edited_submodules: list[str] = []
        """As of the last `status`. No tree id shows what was edited in them."""
        self._own_files = tuple(self.prefix + path for path in own_files)

    def git(self, *arguments: str, stdin: bytes = b"", allow: int = 0, **variables: str) -> list[str]:
        """Run git, and return the records of its output."""
        command = ["git", "--no-optional-locks", *arguments]
        try:
            done = subprocess.run(
                command, cwd=self.root, input=stdin, capture_output=True, env=os.environ | variables
            )
        except OSError as error:
            raise NoGitError(f"git cannot be run: {error.strerror}.") from None
        if done.returncode not in (0, allow):
            raise NoGitError(f"git failed: {done.stderr.decode(errors='replace').strip()}")
        return (
            os.fsdecode(done.stdout).split("\0")[:-1]
            if "-z" in arguments
            else os.fsdecode(done.stdout).splitlines()
        )

    def forget(self) -> None:
        """Drop the cached answers after a run, which may have changed anything."""
        self.__dict__.pop("status", None)

    @cached_property
    def status(self) -> tuple[str, list[str], list[str]]:
        """Return HEAD's commit, the tracked paths that differ, and the untracked ones, named from the top."""
        head, tracked, untracked = "", list[str](), list[str]()
        self.edited_submodules = []
        for record in self.git(*_STATUS):
            if record.startswith("# branch.oid "):
                head = record.split()[2].removeprefix("(initial)")
            elif record[0] in _FIELDS_BEFORE_PATH:
                path = record.split(" ", _FIELDS_BEFORE_PATH[record[0]])[-1]
                if record[0] == "1" and record[5:8:2] == "SM":
                    self.edited_submodules.append(path)
                if not (self._own_files and path.startswith(self._own_files)):
                    (untracked if record[0] == "?" else tracked).append(path)
        return head, tracked, own_untracked(untracked)[0]

    @property
    def head(self) -> str:
        return self.status[0]

    def require_whole(self) -> None:
        if self.status and self.edited_submodules:
            raise PdksError(
                f"the submodule {self.edited_submodules[0]} has uncommitted edits.", "Commit them there."
            )

    def inside(self, paths: Iterable[str]) -> list[str]:
        return [path.removeprefix(self.prefix) for path in paths if path.startswith(self.prefix)]

    def changed(self) -> list[str]:
        return self.inside(dict.fromkeys(self.status[1] + self.status[2]))

    def changed_lines(self) -> dict[str, int]:
        head, tracked, untracked = self.status
        counts = dict.fromkeys(self.inside(tracked), 0) | (
            self.numstat("diff", head) if head and tracked else {}
        )
        whole, files = self.inside(untracked if head else tracked + untracked), Workspace(self.root)
        return counts | {path: _line_count(files.read(path) or "") for path in whole}

    def numstat(self, *question: str) -> dict[str, int]:
        rows = (record.split("\t", 2) for record in self.git(question[0], *_NUMSTAT, *question[1:], "--"))
        return {path: sum(int(count) for count in counts if count != "-") for *counts, path in rows}

    def lines_of_commit(self, commit: str) -> dict[str, int]:
        return self.numstat("show", "--format=", "--first-parent", "--end-of-options", commit)

    def files(self) -> list[str]:
        listed = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        gone = {
            path for path in self.inside(self.status[1]) if not os.path.lexists(os.path.join(self.root, path))
        }
        return [path for path in listed if path not in gone]

    def ignores(self, path: str) -> bool:
        return bool(self.git("check-ignore", "-z", "--stdin", stdin=os.fsencode(f"./{path}\0"), allow=1))

    def last_commit(self, what: str) -> str:
        return "".join(
            self.git("log", "-1", "--no-show-signature", "--format=%h" if what == "commit" else "--format=%s")
        )


def _line_count(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n") and text != "")
