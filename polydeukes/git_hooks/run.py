"""Hold what git has given to one run of a hook."""

from __future__ import annotations

import os
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_core.git.pushes import Update
    from polydeukes.project.places import Project

_LARGEST_INPUT = 100_000_000


class HookRun:
    """One run of a git hook."""

    def __init__(self, hook: str, arguments: list[str], project: Project) -> None:
        self.hook = hook
        self.event = f"git:{hook.replace('-', '_')}"
        self.project = project
        self.argument = "".join(arguments[:1])
        """The message's file in commit-msg, and the remote in pre-push."""

    @cached_property
    def updates(self) -> list[Update]:
        """Return what a push does to each ref. Git's lines can be read only once."""
        from pathlib import Path

        from pdks_core.git.pushes import read_updates
        from pdks_core.git.repository import Repository
        from polydeukes.stdin import read_stdin

        lines = os.fsdecode(read_stdin(_LARGEST_INPUT))
        return list(read_updates(Repository.discover(Path(self.project.root)), self.argument, lines))
