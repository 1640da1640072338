"""A host's event, as the gates' events."""

from __future__ import annotations

import os

from pdks_covenant.gates.event import BRANCH_CHANGE, MAIN_ACTOR, GateEvent
from polydeukes.hosts import event as events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.evaluator import GateEvaluator
    from polydeukes.hooks.call import HookCall
    from polydeukes.hooks.gates.evaluators import GateEvaluators
    from polydeukes.hooks.gates.git_events import GitEvents

_MOST_FILES = 25


def occasion_of(step: HookCall, event: str, **more: str) -> GateEvent:
    found = GateEvent(event, MAIN_ACTOR if event == "stop" else step.event.agent_type or MAIN_ACTOR, **more)
    found.agent_id = "" if event == "stop" else step.event.agent_id
    return found


def keep_tool_call(step: HookCall, keepers: GateEvaluators) -> None:
    is_before, waiting = step.event.name == events.BEFORE, step.policy.gates["events"]
    if step.action.is_edit and step.event.name != events.FAILED:
        event = "pre_edit" if is_before else "post_edit"
        for path in step.edited_paths() if event in waiting else ():
            if is_before or os.path.lexists(os.path.join(step.project.root, path)):
                keepers.of(step.project).keep(occasion_of(step, event, path=path))
    elif step.action.is_shell:
        (_before_command if is_before else _after_command)(step, keepers)


def _of_command(step: HookCall, event: str) -> GateEvent:
    occasion = occasion_of(step, event, line=step.action.line)
    occasion.analysis = step.analysis
    return occasion


def _before_command(step: HookCall, keepers: GateEvaluators) -> None:
    keeper, gates, git = keepers.of(step.project), step.policy.gates, _git_events(step)
    is_forced = git and "force_push" in gates["git_actions"] and git.forces_push()

    def occasion(event: str) -> GateEvent:
        found = _of_command(step, event)
        found.git_actions = {"force_push"} if is_forced else set()
        return found

    for branch in git.changed_branches() if git and BRANCH_CHANGE in gates["events"] else ():
        if not keepers.have_blocked():
            _keep_on(branch, keeper, occasion(BRANCH_CHANGE))
    if not keepers.have_blocked():
        keeper.keep(occasion("pre_command"), protections_only=not step.is_at_home)
    if git and step.is_at_home and "pre_commit" in gates["events"]:
        for project, branch in git.commits_to_come():
            if not keepers.have_blocked():
                _keep_on(branch, keepers.of(project), occasion("pre_commit"))


def _git_events(step: HookCall) -> GitEvents | None:
    analysis = step.analysis
    if not analysis.unread and not any(command.words[0] == "git" for command in analysis.commands):
        return None
    from polydeukes.hooks.gates.git_events import GitEvents

    return GitEvents(step)


def _keep_on(branch: str, keeper: GateEvaluator, occasion: GateEvent) -> None:
    present, keeper.facts.branch = keeper.facts.branch, branch
    keeper.keep(occasion)
    keeper.facts.branch = present


def _after_command(step: HookCall, keepers: GateEvaluators) -> None:
    keeper, waiting = keepers.of(step.project), step.policy.gates["events"]
    if step.began_ns and not waiting.keys().isdisjoint(("pre_edit", "post_edit")):
        _edits_by_command(step, keeper, step.began_ns)
    if waiting.keys().isdisjoint(("post_command", "post_commit")):
        return
    occasion = _of_command(step, "post_command")
    occasion.exit_code = None if step.action.runs_in_background else step.host.exit_code(step.event)
    keeper.keep(occasion)
    if "post_commit" in waiting and occasion.exit_code == 0 and (git := _git_events(step)):
        for there in map(keepers.of, git.committed_in()):
            there.facts.look_at(lambda worktree: worktree.lines_of_commit("HEAD"))
            there.keep(_of_command(step, "post_commit"))


def _edits_by_command(step: HookCall, keeper: GateEvaluator, began_ns: int) -> None:
    """By the files' own times, which spares every command a fingerprint before it runs."""
    places = {path: os.path.join(step.project.root, path) for path in keeper.facts.changed() or ()}
    paths = [
        path
        for path, place in places.items()
        if os.path.isfile(place) and os.lstat(place).st_ctime_ns >= began_ns
    ]
    if len(paths) > _MOST_FILES:
        step.reply.context.append(
            f"This command changed {len(paths)} files, too many to put before the edit gates."
        )
        return
    for occasion in (
        occasion_of(step, event, path=path) for path in paths for event in ("pre_edit", "post_edit")
    ):
        occasion.can_block = False
        keeper.keep(occasion)
