"""Find what a call did to protected files and to our own, where that could not be known beforehand."""

from __future__ import annotations

import os
import re

from pdks_covenant.policy import COMPILED
from polydeukes.project.file_states import size_of, version_at, written_version_at
from polydeukes.project.git_marks import git_marks
from polydeukes.project.open_calls import end_call, projects_of_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall


def check_effects(call: HookCall) -> None:
    _check_project(call)
    if call.project.has_linked_worktrees:
        for project in projects_of_call(call.project, call.event):
            if project.top != call.project.top:
                _check_project(call.in_project(project))


def _check_project(call: HookCall) -> None:
    project = call.project
    noted = end_call(project, call.event, may_go_on=_may_go_on(call))
    if not noted:
        return
    git_moved = git_marks(project) != noted["git"]
    if not git_moved:
        call.began_ns = noted["began_ns"]
    compiled = os.path.join(project.config_root, COMPILED)
    if version_at(compiled) not in (noted["compiled"], None):
        os.unlink(compiled)
    if written_version_at(project.ledger) != noted["ledger"] and (
        harm := _harm_to(project.ledger, noted["ledger"])
    ):
        call.reply.blocks.append(f"During this call, {harm}. Only a person may do that: tell the user.")
    if call.watch.has_changes():
        from polydeukes.hooks.protected_changes import compare

        compare(call, noted, git_moved=git_moved)


def _may_go_on(call: HookCall) -> bool:
    """Say whether the call's commands may outlive it, and so commit later."""
    line = call.action.line if call.action.is_shell else ""
    return call.action.runs_in_background or re.search(r"(?<![&>|])&(?![&>])", line) is not None


def _harm_to(ledger: str, before: str | None) -> str | None:
    size, now = size_of(before or "0"), version_at(ledger)
    if now is None or size_of(now) <= size:
        return "the ledger was edited or removed"
    with open(ledger, "rb") as file:
        file.seek(size)
        return "a finding was dismissed" if b'"kind": "dismissal"' in file.read() else None
