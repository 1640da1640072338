"""A turn runs from the person's message to the agent's stop. Each begins from the files as they are."""

from __future__ import annotations

import os

from pdks_core.errors import PdksError
from polydeukes.config.discovery import NAMES, has_config
from polydeukes.project.open_calls import end_interrupted_calls
from polydeukes.project.places import Project
from polydeukes.protected.watch import watched_elsewhere, watches_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall


def begin_turn(steps: list[HookCall]) -> None:
    """Lets go of what was held, also in the repository's projects that do not hear of the message."""
    roots = [step.project.root for step in steps]
    for step in steps:
        for other in _unaware_steps(step, roots):
            end_interrupted_calls(other)
            other.watch.end()
        _begin_in_project(step)


def _begin_in_project(step: HookCall) -> None:
    if end_interrupted_calls(step) and step.watch.has_changes():
        from polydeukes.hooks.protected_changes import report_interrupted

        report_interrupted(step)
    if has_config(step.project.config_root):
        step.unpin_policy()
    else:
        step.reply.notices.append(f"There is no {NAMES[0]} here, so the rules that it last had still apply.")
    try:
        step.watch.begin_turn(step.full_policy)
    except PdksError:
        step.watch.end()
    else:
        step.pin_policy()


def report_at_stop(steps: list[HookCall]) -> None:
    """Tells the person of all that stays out of the agent's commits."""
    roots = [step.project.root for step in steps]
    for step in steps:
        for each in (step, *_unaware_steps(step, roots)):
            _report_in_project(each)


def _unaware_steps(step: HookCall, roots: list[str]) -> list[HookCall]:
    """Returns one for each further project that the session watches, and adds their roots to `roots`."""
    found = [it for it in watched_elsewhere(step.project, step.event.session) if it.root not in roots]
    roots += [project.root for project in found]
    return [step.in_project(project) for project in found]


def _report_in_project(step: HookCall) -> None:
    end_interrupted_calls(step)
    if step.watch.has_changes() or step.watch.state.get("held"):
        from polydeukes.hooks.protected_changes import report_held

        report_held(step)
    if step.watch.state and any(rule.blocks for rule in step.policy.rules):
        from polydeukes.hooks.agent_commit import report_broken_rules

        report_broken_rules(step)


def accept_from_person(project: Project, paths: list[str]) -> None:
    """Takes these files, in every session, for what the person means them to be."""
    for watch in watches_of(project):
        watch.accept(paths)
        pinned = project.pinned_policy(watch.session)
        if os.path.exists(pinned) and any(os.path.join(project.root, name) in paths for name in NAMES):
            os.unlink(pinned)
