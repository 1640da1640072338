"""The events that are not tool calls: starts, prompts and stops."""

from __future__ import annotations

import shutil

from pdks_core.errors import PdksError
from pdks_covenant.gates.event import STOPS
from pdks_covenant.rulings import BLOCKED
from polydeukes.hooks.gates.tool_events import occasion_of
from polydeukes.hosts import event as events
from polydeukes.hosts.claude_code.host import is_a_prompt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.evaluator import GateEvaluator
    from polydeukes.hooks.call import HookCall


def _start(step: HookCall, keeper: GateEvaluator) -> None:
    from polydeukes.git_hook_files.installing import install_git_hooks

    records = keeper.facts.records
    records.change("inject", lambda _: {})
    if step.event.text("source") != "compact":
        records.change("running", lambda _: {})
    try:
        step.reply.notices += install_git_hooks(step.project.root, keeper.facts.gates, at_start=True)
    except PdksError as error:
        step.reply.context.append(f"The git hooks could not be installed. Tell the user: {error}")
    keeper.keep(occasion_of(step, "start"))


def _prompt(step: HookCall, keeper: GateEvaluator) -> None:
    records = keeper.facts.records
    missing = ", ".join(name for name in keeper.facts.gates["requirements"] if not shutil.which(name))
    if missing and f"\nrequirements {missing}" not in records.session.get("inject", {}):
        keeper.due["inject"][f"\nrequirements {missing}"] = (
            f"This project needs programs that are not on PATH: {missing}. "
            "Tell the user, and propose commands that install them. Install nothing without their approval."
        )
    if records.session.get("refuted"):
        records.change("refuted", lambda _: {})
    keeper.keep(occasion_of(step, "prompt"))
    if not _was_refused(keeper) and not keeper.facts.gates["events"].keys().isdisjoint(STOPS):
        _follow_turn(step.event.text("prompt"), keeper)


def _follow_turn(prompt: str, keeper: GateEvaluator) -> None:
    """Begin a turn, unless the last one has not passed a stop: what it left unchecked still counts."""
    if prompt.startswith("<task-notification>"):
        _mark_turn(keeper, is_open=True)
    elif is_a_prompt(prompt) and not keeper.facts.records.session.get("turn", {}).get("is_open"):
        keeper.facts.begin_turn()


def _mark_turn(keeper: GateEvaluator, *, is_open: bool) -> None:
    if keeper.facts.records.session.get("turn"):
        keeper.facts.records.put("turn", "is_open", is_open)


def _was_refused(keeper: GateEvaluator) -> bool:
    return any(ruling.outcome == BLOCKED for ruling in keeper.rulings)


def _subagent_start(step: HookCall, keeper: GateEvaluator) -> None:
    kind, running = step.event.agent_type, keeper.facts.records.session.get("running", {})
    keeper.facts.records.put("running", step.event.agent_id or f"{kind} {len(running)} {step.now_ms}", kind)
    _forget_injects(keeper, kind)
    keeper.keep(occasion_of(step, "subagent_start"))


def _subagent_stop(step: HookCall, keeper: GateEvaluator) -> None:
    event, records = step.event, keeper.facts.records
    if not event.agent_type:
        # Claude Code's own helper for compaction.
        return
    _follow_task_list(step, keeper)
    running = records.session.get("running", {})
    occasion = occasion_of(step, "subagent_stop")
    occasion.agent_id = event.agent_id or next(
        (name for name in running if running[name] == event.agent_type), ""
    )
    keeper.facts.look_at_turn()
    if keeper.keep(occasion):
        keeper.facts.note_finished(event.agent_type)
    if not _was_refused(keeper):
        records.change("running", lambda old: {name: old[name] for name in old if name != occasion.agent_id})
        _forget_injects(keeper, event.agent_type)


def _stop(step: HookCall, keeper: GateEvaluator) -> None:
    _follow_task_list(step, keeper)
    keeper.facts.look_at_turn()
    gates = keeper.facts.gates["events"].get("stop", [])
    if keeper.facts.records.session.get("turn") and keeper.facts.changed() == []:
        gates = [gate for gate in gates if not gate["label"].startswith("guardrails.run_on_stop[")]
    keeper.keep_these(gates, occasion_of(step, "stop"))
    _mark_turn(keeper, is_open=_was_refused(keeper) or keeper.facts.records.others_are_running(""))


def _follow_task_list(step: HookCall, keeper: GateEvaluator) -> None:
    tasks = step.event.payload.get("background_tasks")
    if isinstance(tasks, list):
        agents = (task for task in tasks if isinstance(task, dict) and task.get("type") == "subagent")
        running = {str(task.get("id")): task.get("agent_type", "") for task in agents}
        if running.keys() != keeper.facts.records.session.get("running", {}).keys():
            keeper.facts.records.change("running", lambda _: running)


def _forget_injects(keeper: GateEvaluator, actor: str) -> None:
    keeper.facts.records.change(
        "inject", lambda told: {key: True for key in told if not key.startswith(f"{actor}\n")}
    )


HANDLERS = {
    events.START: _start,
    events.PROMPT: _prompt,
    events.SUBAGENT_START: _subagent_start,
    events.SUBAGENT_STOP: _subagent_stop,
    events.STOP: _stop,
}
