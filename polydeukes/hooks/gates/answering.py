"""Put an agent's event before the gates, and turn what they say into a reply."""

from __future__ import annotations

from pdks_core.telemetry import timestamp
from pdks_covenant import reporting
from pdks_covenant.rulings import BLOCKED, Judgment
from polydeukes.config.compiled import log_of
from polydeukes.hooks import deadline
from polydeukes.hooks.gates.evaluators import GateEvaluators
from polydeukes.hooks.gates.tool_events import keep_tool_call
from polydeukes.hosts import event as events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.evaluator import GateEvaluator
    from polydeukes.hooks.call import HookCall


def keep_gates(step: HookCall) -> None:
    keepers = GateEvaluators(step)
    deadline.start(deadline.SECONDS_WITH_GATES)
    if step.event.name in (events.BEFORE, events.AFTER, events.FAILED):
        keep_tool_call(step, keepers)
    elif step.is_at_home:
        from polydeukes.hooks.gates.session_events import HANDLERS

        HANDLERS.get(step.event.name, lambda *_: None)(step, keepers.of(step.project))
    for keeper in keepers.used():
        if keeper.rulings or keeper.due["inject"] or keeper.facts.warnings:
            _answer(step, keeper)


def _answer(step: HookCall, keeper: GateEvaluator) -> None:
    reply, judgment = step.reply, Judgment(keeper.rulings)
    reporting.redact(judgment)
    log_of(step.project.root, None, step.policy).append(timestamp(step.now_ms), reporting.rows(judgment))
    is_stop = step.event.name in (events.STOP, events.SUBAGENT_STOP)
    reply.notices += keeper.notices + keeper.facts.warnings[:1]
    for ruling in judgment.spoken:
        told = reply.blocks if ruling.outcome == BLOCKED else reply.notices if is_stop else reply.context
        told.append(ruling.headline)
    if not (reply.blocks and step.event.name == events.PROMPT) and keeper.due["inject"]:
        reply.context.append("\n".join(keeper.due["inject"].values()))
        keeper.note_told("inject")
    if not reply.blocks:
        reply.notices += keeper.due["notify"].values()
        keeper.note_told("notify")
