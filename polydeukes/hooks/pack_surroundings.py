"""Give the packs what only a hook knows: the checkouts, the session, and whether a person can be asked."""

from __future__ import annotations

import os
from functools import cache, cached_property

from pdks_covenant.rulings import ASKED, BLOCKED, NOBODY_TO_ASK, WITNESSED
from polydeukes.gates.checkouts import Checkouts, DiskCheckout
from polydeukes.hooks.made_files import MadeFiles, mark_of
from polydeukes.project.places import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from pdks_covenant.rulings import Ruling
    from pdks_covenant.shell.findings import Command
    from polydeukes.hooks.call import HookCall

_MOST_MARKS = 50


class CallSurroundings:
    """Where one tool call is made."""

    def __init__(self, call: HookCall) -> None:
        self.root = os.path.realpath(call.project.root)
        self.cwd = os.path.realpath(call.event.cwd or self.root)
        self.environment: Mapping[str, str] = os.environ
        self.shared_branches = call.policy.gates["shared_branches"]
        self._call = call
        self._checkouts = Checkouts(call.project)
        self._at = cache(lambda folder: DiskCheckout(Project(folder)))

    def checkout_at(self, folder: str) -> DiskCheckout:
        return self._at(folder)

    def checkout_of(self, command: Command) -> DiskCheckout:
        return self._checkouts.of(command)

    def made_by_agent(self, paths: list[str]) -> set[str]:
        return self._made.among(paths)

    def times_before_edits(self, path: str) -> list[int]:
        return self._made.times_before_edits(path)

    def only_copies(self) -> dict[str, list[str]]:
        return self._made.only_copies

    def note_backup(self, backup: str, files: list[str]) -> None:
        marks = self._call.backups.setdefault(backup, {})
        marks |= {file: mark_of(file) for file in files[: _MOST_MARKS - len(marks)]}

    @cached_property
    def _made(self) -> MadeFiles:
        return MadeFiles(self._call)


def settle(call: HookCall, ruling: Ruling) -> None:
    """Turn an ask that nobody could answer into a block, and lift a block that a person has allowed."""
    is_unanswerable = ruling.outcome == ASKED and not call.host.can_ask(call.event)
    if ruling.outcome == BLOCKED or is_unanswerable:
        # A bare token allows this line as it was typed, and not every other that the rule refuses.
        ruling.paths = [call.action.line] if call.action.is_shell else []
        ruling.outcome = WITNESSED if call.override.lifts(ruling) else BLOCKED
    if is_unanswerable and ruling.outcome == BLOCKED:
        ruling.headline += f" {NOBODY_TO_ASK}"
