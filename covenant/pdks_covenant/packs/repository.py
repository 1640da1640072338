"""Model a checkout's changes, refs and stashes. Each part is read from git when it is first needed."""

from __future__ import annotations

import os
import re
from functools import cached_property

from pdks_covenant.gates.worktree import NoGitError
from pdks_covenant.git.position import Position
from pdks_covenant.packs.names import is_within
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.git.position import Checkout

NEW = "+"
"""A tip is a commit's id, with this mark for each commit that the line itself puts on top."""
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
_KEEPING = ("refs/heads", "refs/remotes", "refs/tags")


class Changes:
    """Files with content that no commit has, named from the top. A deleted file has none."""

    def __init__(self) -> None:
        self.staged: set[str] = set()
        self.unstaged: set[str] = set()
        self.untracked: set[str] = set()
        self.conflicted: set[str] = set()

    @property
    def tracked(self) -> set[str]:
        return self.staged | self.unstaged | self.conflicted

    def drop(self, files: set[str]) -> None:
        for kind in (self.staged, self.unstaged, self.untracked, self.conflicted):
            kind -= files


class Stash:
    """One entry of the stash. One that the line itself makes has no commit, but its files are known."""

    def __init__(self, commit: str, title: str, files: set[str] | None = None) -> None:
        self.commit = commit
        self.title = title
        self.files = files
        self.is_applied = False


class RepositoryState:
    """A checkout at one point of a shell line."""

    def __init__(self, checkout: Checkout, git: Callable[..., list[str]]) -> None:
        self.checkout = checkout
        self.top = checkout.top
        self.branch = checkout.branch
        self.merged: list[str] = []
        """Tips that the line has merged into a branch."""
        self.pushed: list[str] = []
        self.copied: set[str] = set()
        """Changed files whose content the line has saved elsewhere."""
        self.patches: dict[str, set[str]] = {}
        """The patches that it has saved, each with its files."""
        self.committed: set[str] = set()
        """The files of the commits that the line has made."""
        self.detached_at = ""
        """Set once the line moves a detached HEAD."""
        self._git = git

    def git(self, *question: str, stdin: str = "", cwd: str | None = None) -> list[str]:
        return self._git(self.folder_for(cwd), *question, stdin=stdin)

    def folder_for(self, cwd: str | None) -> str:
        """Return where a command's paths start from. With `--git-dir`, it may run outside its tree."""
        return cwd if cwd and is_within(os.path.realpath(cwd), self.top) else self.top

    def ask(self, *question: str, cwd: str | None = None) -> list[str]:
        """Return git's answer, or nothing where a name that the line gave makes it fail."""
        try:
            return self.git(*question, cwd=cwd)
        except (NoGitError, ValueError):
            return []

    @cached_property
    def changes(self) -> Changes:
        changes = Changes()
        for record in self.git(*_STATUS):
            code, path = record[:2], record[3:]
            if code == "??":
                changes.untracked.add(path)
            elif "U" in code or code in ("AA", "DD"):
                changes.conflicted.add(path)
            else:
                changes.staged |= {path} if code[0] not in " D" else set()
                changes.unstaged |= {path} if code[1] not in " D" else set()
        return changes

    @cached_property
    def refs(self) -> dict[str, str]:
        """Return the tips of the branches, the remotes' branches and the tags, by full name."""
        rows = self.git("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *_KEEPING)
        return {ref: tip for ref, tip, target in (row.split(" ") for row in rows) if not target}

    @cached_property
    def stashes(self) -> list[Stash]:
        rows = self.ask("stash", "list", "--format=%H %gs")
        return [Stash(commit, title) for commit, _, title in (row.partition(" ") for row in rows)]

    @property
    def head_ref(self) -> str:
        return f"refs/heads/{self.branch}" if self.branch else "HEAD"

    @property
    def head(self) -> str:
        if self.branch:
            return self.refs.get(self.head_ref, "")
        return self.detached_at or self.checkout.commit_of("HEAD")

    @property
    def position(self) -> Position:
        local = [ref.removeprefix("refs/heads/") for ref in self.refs if ref.startswith("refs/heads/")]
        return Position(self.checkout, self.branch, local)

    def move(self, ref: str, tip: str | None) -> None:
        """Point the ref at the tip. None deletes it."""
        if ref == "HEAD":
            self.detached_at = tip or ""
        elif tip is None:
            self.refs.pop(ref, None)
        else:
            self.refs[ref] = tip

    def tip_of(self, revision: str) -> str:
        """Return what the revision names by now, or an empty text."""
        if not is_known(revision):
            return ""
        name, steps = re.split(r"(?=[~^]|$)", revision, maxsplit=1)
        refs = (name, f"refs/tags/{name}", f"refs/heads/{name}", f"refs/remotes/{name}")
        tip = self.head if name in ("HEAD", "@") else next(filter(None, map(self.refs.get, refs)), "")
        if self.branch and name.lower() in ("@{u}", "@{upstream}"):
            name = self.branch + name
        while tip.endswith(NEW) and (step := re.match(r"~([1-9]\d{0,5})?(?!\d)|\^1?(?![\d{])", steps)):
            further = int(step[1] or 1) - 1
            tip, steps = tip[:-1], (f"~{further}" if further else "") + steps[step.end() :]
        return tip if tip and not steps else self.checkout.commit_of((tip.rstrip(NEW) or name) + steps)

    def stash_named(self, name: str) -> Stash | None:
        number = re.fullmatch(r"(?:(?:refs/)?stash(?:@\{(\d{1,6})\})?|(\d{1,6}))?", name)
        at = int(number[1] or number[2] or 0) if number else len(self.stashes)
        return self.stashes[at] if at < len(self.stashes) else None

    def files_of(self, stash: Stash) -> set[str]:
        if stash.files is not None:
            return stash.files
        return self.differing(f"{stash.commit}^", stash.commit) | self.untracked_files_of(stash)

    def untracked_files_of(self, stash: Stash) -> set[str]:
        return set(self.ask("ls-tree", "-r", "-z", "--name-only", f"{stash.commit}^3"))

    def differing(self, *tips: str) -> set[str]:
        """Return the files that differ between two commits, or between one and the working tree."""
        commits = (tip.rstrip(NEW) for tip in tips)
        return set(self.ask("diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", *commits, "--"))

    def matching(self, files: set[str], pathspecs: list[str], cwd: str | None) -> set[str]:
        """Return those of the files that the pathspecs cover. An unknown one may cover any."""
        if not files or not pathspecs or not all(map(is_known, pathspecs)):
            return set(files)
        listing = ("ls-files", "-z", "--full-name", "--cached", "--others", "--exclude-standard")
        return files.intersection(self.ask(*listing, "--", *pathspecs, cwd=cwd))

    def time_in_index(self, name: str) -> int | None:
        """Return the file's modification time, in nanoseconds, when git last saw it as the index has it."""
        entry = "\n".join(self.ask("ls-files", "--debug", "--", f":(literal){name}"))
        found = re.search(r"\n  mtime: (\d+):(\d+)", entry)
        return int(found[1]) * 10**9 + int(found[2]) if found else None

    def submodules(self) -> list[str]:
        """Return the folders of the submodules that are checked out."""
        rows = self.ask("config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        folders = (os.path.join(self.top, row.partition("\n")[2]) for row in rows)
        return [folder for folder in folders if os.path.lexists(os.path.join(folder, ".git"))]

    def commits_only_on(self, tips: list[str], keeping: list[str], most: int = 500) -> list[str]:
        """Return a short id and the subject of each commit that the tips reach and the others do not."""
        made = [tip for tip in tips if tip.endswith(NEW) and not any(it.startswith(tip) for it in keeping)]
        wanted, others = ({tip.rstrip(NEW) for tip in each} - {""} for each in (tips, keeping))
        names = "".join([*(f"{tip}\n" for tip in wanted), *(f"^{tip}\n" for tip in others)])
        question = (
            "log",
            "--stdin",
            "--no-show-signature",
            f"--max-count={most}",
            "--format=%h %<(50,trunc)%s",
        )
        rows = self.git(*question, stdin=names) if wanted - others else []
        return ["the one that this line makes"] * bool(made) + [row.rstrip() for row in rows]

    def has_content_of(self, target: str, tip: str) -> bool:
        """Return whether the target has the tip's changes in other commits, as after a squash or a rebase."""
        if tip.endswith(NEW) or not (target := target.rstrip(NEW)):
            return False
        base = "".join(self.ask("merge-base", target, tip))
        changed = self.differing(base, tip) if base else set()
        if not changed:
            return False
        return changed.isdisjoint(self.differing(target, tip)) or (
            bool(marks := self.ask("cherry", target, tip)) and all(row.startswith("-") for row in marks)
        )
