"""After a call whose writes could not all be known: what it did to protected files and to our own."""

from __future__ import annotations

import os

from pdks_covenant.policy import COMPILED
from polydeukes.project.file_states import size_of, version_at, written_version_at
from polydeukes.project.git_marks import git_marks
from polydeukes.project.open_calls import end_call, projects_of_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall


def check_effects(step: HookCall) -> None:
    _check_project(step)
    if step.project.has_linked_worktrees:
        for project in projects_of_call(step):
            if project.top != step.project.top:
                _check_project(step.in_project(project))


def _check_project(step: HookCall) -> None:
    call, project = end_call(step), step.project
    if not call:
        return
    git_moved = git_marks(project) != call["git"]
    if not git_moved:
        step.began_ns = call["began_ns"]
    compiled = os.path.join(project.config_root, COMPILED)
    if version_at(compiled) not in (call["compiled"], None):
        os.unlink(compiled)
    if written_version_at(project.ledger) != call["ledger"] and (
        harm := _harm_to(project.ledger, call["ledger"])
    ):
        step.reply.blocks.append(f"During this call, {harm}. Only a person may do that: tell the user.")
    if step.watch.has_changes():
        from polydeukes.hooks.protected_changes import compare

        compare(step, call, git_moved=git_moved)


def _harm_to(ledger: str, before: str | None) -> str | None:
    size, now = size_of(before or "0"), version_at(ledger)
    if now is None or size_of(now) <= size:
        return "the ledger was edited or removed"
    with open(ledger, "rb") as file:
        file.seek(size)
        return "a finding was dismissed" if b'"kind": "dismissal"' in file.read() else None
