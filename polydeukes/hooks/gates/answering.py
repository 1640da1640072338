"""Put an agent's event before the gates, and turn what they say into a reply."""

from __future__ import annotations

from pdks_core.telemetry import timestamp
from pdks_covenant import reporting
from pdks_covenant.rulings import ADVISED, BLOCKED, Judgment
from polydeukes.config.compiled import log_of
from polydeukes.hooks import deadline
from polydeukes.hooks.asking import take_asks
from polydeukes.hooks.gates.evaluators import GateEvaluators
from polydeukes.hosts import event as events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.gates.evaluator import GateEvaluator
    from polydeukes.hooks.call import HookCall


def apply_gates(call: HookCall, apply: Callable[[HookCall, GateEvaluators], None]) -> None:
    """Have `apply` put the event to its gates, and add what they say to the reply."""
    evaluators = GateEvaluators(call, can_ask=call.host.can_ask(call.event))
    deadline.start(deadline.SECONDS_WITH_GATES)
    apply(call, evaluators)
    for evaluator in evaluators.used():
        if evaluator.rulings or evaluator.due["inject"] or evaluator.facts.warnings:
            _answer(call, evaluator)


def _answer(call: HookCall, evaluator: GateEvaluator) -> None:
    reply, judgment = call.reply, Judgment(evaluator.rulings)
    reporting.redact(judgment)
    take_asks(call, judgment)
    log_of(call.project.root, None, call.policy).append(timestamp(call.now_ms), reporting.rows(judgment))
    advice = reply.notices if call.event.is_stop else reply.context
    reply.notices += evaluator.notices + evaluator.facts.warnings[:1]
    for ruling in judgment.spoken:
        told = reply.blocks if ruling.outcome == BLOCKED else advice
        told.append(ruling.headline)
        if ruling.outcome == ADVISED and ruling.breaks[0].relation == "ask":
            reply.notices.append(
                f"A command changed {ruling.subject} before you could be asked: {ruling.headline}"
            )
    if not (reply.blocks and call.event.name == events.PROMPT) and evaluator.due["inject"]:
        reply.context.append("\n".join(evaluator.due["inject"].values()))
        evaluator.note_told("inject")
    if not reply.blocks:
        reply.notices += evaluator.due["notify"].values()
        evaluator.note_told("notify")
