"""Apply the gates before and after a tool call."""

from __future__ import annotations

import os

from pdks_covenant.gates.event import BRANCH_CHANGE, MAIN_ACTOR, GateEvent
from pdks_covenant.gates.tool_names import is_about_tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.evaluator import GateEvaluator
    from polydeukes.hooks.call import HookCall
    from polydeukes.hooks.gates.evaluators import GateEvaluators
    from polydeukes.hooks.gates.git_events import GitEvents

_MOST_FILES = 25


def gate_event_of(call: HookCall, event: str, **more: str) -> GateEvent:
    found = GateEvent(event, MAIN_ACTOR if event == "stop" else call.event.agent_type or MAIN_ACTOR, **more)
    found.agent_id = "" if event == "stop" else call.event.agent_id
    found.tool_names = call.tool_names()
    return found


def before_tool(call: HookCall, evaluators: GateEvaluators) -> None:
    waiting = call.policy.gates["events"]
    if "pre_read" in waiting:
        _before_reads(call, evaluators)
    if evaluators.have_blocked():
        return
    if call.action.is_shell:
        _before_command(call, evaluators)
        _ask_about_writes(call, evaluators)
        return
    _apply_to_tool(call, evaluators, "pre_command")
    if call.action.is_edit and "pre_edit" in waiting and not evaluators.have_blocked():
        for path in call.edited_paths():
            evaluators.of(call.project).apply(gate_event_of(call, "pre_edit", path=path))


def after_tool(call: HookCall, evaluators: GateEvaluators) -> None:
    if call.action.is_shell:
        _after_command(call, evaluators)
        return
    _apply_to_tool(call, evaluators, "post_command")
    if call.action.is_edit and not call.event.has_failed and "post_edit" in call.policy.gates["events"]:
        for path in call.edited_paths():
            if os.path.lexists(os.path.join(call.project.root, path)):
                evaluators.of(call.project).apply(gate_event_of(call, "post_edit", path=path))


def _before_reads(call: HookCall, evaluators: GateEvaluators) -> None:
    from polydeukes.hooks.reading import paths_read

    line = call.action.line if call.action.is_shell else ""
    for path in paths_read(call):
        if not evaluators.have_blocked():
            evaluators.of(call.project).apply(gate_event_of(call, "pre_read", path=path, line=line))


def _apply_to_tool(call: HookCall, evaluators: GateEvaluators, event: str) -> None:
    """Put a call that runs no line before those gates of commands that ask which tool it is."""
    gates = [gate for gate in call.policy.gates["events"].get(event, ()) if is_about_tools(gate["when"])]
    if gates and call.is_at_home:
        evaluators.of(call.project).apply_these(gates, gate_event_of(call, event))


def _ask_about_writes(call: HookCall, evaluators: GateEvaluators) -> None:
    """Apply the asks of `pre_edit` to what a line is known to write. Afterwards, it is too late to ask."""
    asks = [gate for gate in call.policy.gates["events"].get("pre_edit", ()) if gate["verb"] == "ask"]
    evaluator = evaluators.of(call.project)
    for path in dict.fromkeys(evaluator.facts.written_by(_of_command(call, "pre_command")) if asks else ()):
        if not evaluators.have_blocked():
            evaluator.apply_these(asks, gate_event_of(call, "pre_edit", path=path, line=call.action.line))


def _of_command(call: HookCall, event: str) -> GateEvent:
    gate_event = gate_event_of(call, event, line=call.action.line)
    gate_event.analysis = call.analysis
    return gate_event


def _before_command(call: HookCall, evaluators: GateEvaluators) -> None:
    evaluator, gates, git = evaluators.of(call.project), call.policy.gates, _git_events(call)
    is_forced = git and "force_push" in gates["git_actions"] and git.forces_push()

    def gate_event(event: str) -> GateEvent:
        found = _of_command(call, event)
        found.git_actions = {"force_push"} if is_forced else set()
        return found

    for branch in git.changed_branches() if git and BRANCH_CHANGE in gates["events"] else ():
        if not evaluators.have_blocked():
            _apply_on_branch(branch, evaluator, gate_event(BRANCH_CHANGE))
    if not evaluators.have_blocked():
        evaluator.apply(gate_event("pre_command"), protections_only=not call.is_at_home)
    if git and call.is_at_home and "pre_commit" in gates["events"]:
        for project, branch in git.commits_to_come():
            if not evaluators.have_blocked():
                _apply_on_branch(branch, evaluators.of(project), gate_event("pre_commit"))


def _git_events(call: HookCall) -> GitEvents | None:
    analysis = call.analysis
    if not analysis.unread and not any(command.words[0] == "git" for command in analysis.commands):
        return None
    from polydeukes.hooks.gates.git_events import GitEvents

    return GitEvents(call)


def _apply_on_branch(branch: str, evaluator: GateEvaluator, gate_event: GateEvent) -> None:
    present, evaluator.facts.branch = evaluator.facts.branch, branch
    evaluator.apply(gate_event)
    evaluator.facts.branch = present


def _after_command(call: HookCall, evaluators: GateEvaluators) -> None:
    evaluator, waiting = evaluators.of(call.project), call.policy.gates["events"]
    if call.began_ns and not waiting.keys().isdisjoint(("pre_edit", "post_edit")):
        _edits_by_command(call, evaluator, call.began_ns)
    if waiting.keys().isdisjoint(("post_command", "post_commit")):
        return
    gate_event = _of_command(call, "post_command")
    gate_event.exit_code = None if call.action.runs_in_background else call.host.exit_code(call.event)
    evaluator.apply(gate_event)
    if "post_commit" in waiting and gate_event.exit_code == 0 and (git := _git_events(call)):
        for there in map(evaluators.of, git.committed_in()):
            there.facts.look_at(lambda worktree: worktree.lines_of_commit("HEAD"))
            there.apply(_of_command(call, "post_commit"))


def _edits_by_command(call: HookCall, evaluator: GateEvaluator, began_ns: int) -> None:
    """Put the files that a command wrote to the edit gates.

    Their times tell which, so no fingerprint is needed.
    """
    places = {path: os.path.join(call.project.root, path) for path in evaluator.facts.changed() or ()}
    paths = [
        path
        for path, place in places.items()
        if os.path.isfile(place) and os.lstat(place).st_ctime_ns >= began_ns
    ]
    if len(paths) > _MOST_FILES:
        call.reply.context.append(
            f"This command changed {len(paths)} files, too many to put before the edit gates."
        )
        return
    for gate_event in (
        gate_event_of(call, event, path=path) for path in paths for event in ("pre_edit", "post_edit")
    ):
        gate_event.can_block = False
        evaluator.apply(gate_event)
