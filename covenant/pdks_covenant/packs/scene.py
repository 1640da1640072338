"""Give a check all that it may look at: the step, the project, the disk and git."""

from __future__ import annotations

import os
from functools import cached_property

from pdks_covenant.packs.names import NameList, is_within
from pdks_covenant.shell.findings import Analysis
from pdks_covenant.shell.unknowns import as_typed, sources_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Protocol

    from pdks_covenant.calls import FileEdit
    from pdks_covenant.git.position import Checkout
    from pdks_covenant.packs.repository import RepositoryState
    from pdks_covenant.shell.findings import Command

    class Surroundings(Protocol):
        """Where an agent takes a step."""

        root: str
        cwd: str
        environment: Mapping[str, str]
        shared_branches: list[str]
        """Regexes for the branches that others build on."""

        def checkout_at(self, folder: str) -> Checkout: ...

        def checkout_of(self, command: Command) -> Checkout: ...

        def made_by_agent(self, paths: list[str]) -> set[str]:
            """Return those of the files that the agent made in this session."""

        def times_before_edits(self, path: str) -> list[int]:
            """Return the modification times since which only the agent, in this turn, wrote the file."""

        def only_copies(self) -> dict[str, list[str]]:
            """Return the paths that hold what the agent has taken away, each with the files that it saves."""

        def note_backup(self, backup: str, files: list[str]) -> None:
            """Remember that after this step, only the backup may hold the content of these files."""


PROJECT, SCRATCH, OUTSIDE = "project", "scratch", "outside"
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_GIT_LISTINGS = (["git", "ls-files"], ["git", "diff"], ["git", "status"])


class Scene:
    """One step in its surroundings: a shell line, a tool's edits, or the paths that a tool reads."""

    def __init__(self, around: Surroundings, lists: Mapping[str, list[str]]) -> None:
        self.around = around
        self.lists = lists
        self.analysis = Analysis()
        self.edits: list[FileEdit] = []
        self.reads: list[str] = []
        self.search: list[str] = []
        """For a search tool: the command that would print the same lines."""
        self.home = os.path.realpath(around.environment.get("HOME") or os.path.expanduser("~"))
        self.replaced: list[FileEdit] = []
        """The edits that take no account of what their file holds."""
        self._names: dict[str, NameList] = {}
        self._answers: dict[object, list[str]] = {}

    def names(self, key: str) -> NameList:
        if key not in self._names:
            self._names[key] = NameList(self.lists.get(key, ()), self.home)
        return self._names[key]

    @cached_property
    def project_folders(self) -> list[str]:
        around = self.around
        tops = [around.checkout_at(around.root).top or around.root, around.checkout_at(around.cwd).top]
        # A repository that the agent has stepped into is where it works, unless that is a scratch one.
        return [tops[0], *(top for top in tops[1:] if top and not self._is_scratch(top, tops[:1]))]

    @cached_property
    def temporary_folders(self) -> list[str]:
        named = [*_TEMPORARY, self.around.environment.get("TMPDIR", "")]
        return [os.path.realpath(folder) for folder in named if folder.strip("/")]

    def place_of(self, path: str) -> str:
        """Return PROJECT for any of its working trees, SCRATCH for a temporary file, or OUTSIDE."""
        if any(is_within(path, folder) for folder in self.project_folders):
            return PROJECT
        ours = self.around.checkout_at(self.around.root).common_dir
        if ours and self.checkout_around(path).common_dir == ours:
            return PROJECT
        return SCRATCH if self._is_scratch(path, self.project_folders) else OUTSIDE

    def _is_scratch(self, path: str, projects: list[str]) -> bool:
        """Return whether the path is temporary, and shares no folder there with the project or home."""
        for folder in self.temporary_folders:
            if path != folder and is_within(path, folder):
                entry = os.path.join(folder, path[len(folder) + 1 :].partition("/")[0])
                if not any(is_within(kept, entry) for kept in (*projects, self.home)):
                    return True
        return False

    def checkout_around(self, path: str) -> Checkout:
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        return self.around.checkout_at(path if is_folder else os.path.dirname(path))

    def path_of(self, word: str, command: Command, *, follow: bool = False) -> str:
        """Return the absolute path. If the command's folder is unknown, it is where the line began."""
        path = os.path.join(command.cwd or self.around.cwd, as_typed(word).replace("\0", ""))
        folder, name = os.path.split(path)
        if follow or name in ("", ".", ".."):
            return os.path.realpath(path)
        return os.path.join(os.path.realpath(folder), name)

    def shown(self, path: str) -> str:
        if path != self.around.root and is_within(path, self.around.root):
            return path.removeprefix(f"{self.around.root}/")
        return f"~{path.removeprefix(self.home)}" if is_within(path, self.home) and self.home != "/" else path

    def not_made_by_agent(self, paths: Iterable[str]) -> list[str]:
        found = list(paths)
        own = self.around.made_by_agent(found) if found else set()
        return [path for path in found if path not in own]

    def before(self, command: Command) -> list[Command]:
        commands = self.analysis.commands
        return [it for it in commands[: commands.index(command)] if it.is_reached]

    def git_listing_behind(self, word: str, command: Command) -> Command | None:
        """Return the git command whose list of files an unknown word of this command comes from."""
        source = "".join(sources_in(word)[:1])
        for listing in (it for it in reversed(self.before(command)) if it.words[:2] in _GIT_LISTINGS):
            takers = [it.words for it in self.downstream_of(listing)]
            is_passed = any(words[0] == "xargs" and command.words[0] in words for words in takers)
            is_read = any(words[0] == "read" and source.strip("${}") in words[1:] for words in takers)
            if listing.written in source or is_read or (is_passed and not source):
                return listing
        return None

    def downstream_of(self, command: Command) -> list[Command]:
        """Return the later commands of its pipeline."""
        found, streams = [], [command.stdout]
        for other in self.analysis.commands:
            if other.stdin in streams:
                found.append(other)
                streams.append(other.stdout)
        return found

    def is_ignored(self, path: str) -> bool:
        checkout = self.checkout_around(os.path.dirname(path))
        return bool(checkout.top and self.state_of(checkout, None).ask("check-ignore", "--", path))

    def git(self, folder: str, *question: str, stdin: str = "") -> list[str]:
        """Return the records that git prints. It raises if git fails."""
        from pdks_covenant.gates.worktree import Worktree

        key = (folder, question, stdin)
        if key not in self._answers:
            ask = Worktree(folder, folder).git
            self._answers[key] = ask(*question, stdin=os.fsencode(stdin), LC_ALL="C", GIT_NO_LAZY_FETCH="1")
        return self._answers[key]

    def state_of(self, checkout: Checkout, command: Command | None) -> RepositoryState:
        """Return the checkout as the command will find it, after the line's earlier commands."""
        from pdks_covenant.packs.following import state_before

        return state_before(self, checkout, command)

    def state_for(self, command: Command, *, follows: bool = True) -> RepositoryState | None:
        """Return the state that a git command works on; None if that holds nobody's work."""
        checkout = self.around.checkout_of(command)
        is_new = command.cwd is not None and not os.path.isdir(command.cwd)
        if is_new or not checkout.top or self.place_of(checkout.top) == SCRATCH:
            return None
        return self.state_of(checkout, command if follows else None)
