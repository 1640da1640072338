"""Apply the agent's gates that need the content in git's hooks, where that content is known."""

import time
from collections.abc import Iterable

from pdks_core.telemetry import timestamp
from pdks_covenant import reporting
from pdks_covenant.gates.content_gates import HOOK_STEPS, git_hook_can_judge
from pdks_covenant.gates.evaluator import GateEvaluator
from pdks_covenant.gates.event import GateEvent
from pdks_covenant.policy import Policy
from pdks_covenant.rulings import BLOCKED, Judgment
from pdks_covenant.shell.analysis import commands_of
from pdks_covenant.witness import WitnessOverride
from polydeukes.config.compiled import log_of
from polydeukes.gates.project_facts import ProjectFacts
from polydeukes.project.places import Project

Approved = Iterable[tuple[str, str]]
"""The asks to which the person said yes before the agent's call began."""


def refusals_at_commit(
    project: Project, policy: Policy, session: str, override: WitnessOverride, approved: Approved = ()
) -> list[str]:
    """Judge an agent's commit, on the index that git names, by the entries of `on.pre_commit`."""
    return _refusals(project, policy, session, override, GateEvent("pre_commit"), approved)


def refusals_at_push(
    project: Project,
    policy: Policy,
    session: str,
    override: WitnessOverride,
    pushed: list[str],
    approved: Approved = (),
) -> list[str]:
    """Judge the commits that an agent pushes, by the entries of `on.pre_command`."""
    gate_event = GateEvent("pre_command")
    gate_event.pushed = pushed
    return _refusals(project, policy, session, override, gate_event, approved)


def _refusals(
    project: Project,
    policy: Policy,
    session: str,
    override: WitnessOverride,
    gate_event: GateEvent,
    approved: Approved,
) -> list[str]:
    gate_event.line = f"git {HOOK_STEPS[gate_event.event]}"
    gate_event.analysis = commands_of(gate_event.line)
    evaluator = GateEvaluator(ProjectFacts(project, policy, session, in_git_hook=True), override)
    evaluator.approved.update(approved)
    evaluator.apply_these(
        [
            gate
            for gate in policy.gates["events"].get(gate_event.event, ())
            if gate["verb"] in ("block", "ask", "run") and git_hook_can_judge(gate, gate_event.event)
        ],
        gate_event,
    )
    judgment = Judgment(evaluator.rulings)
    reporting.redact(judgment)
    log_of(project.root, None, policy).append(timestamp(time.time() * 1000), reporting.rows(judgment))
    blocked = [ruling for ruling in judgment.rulings if ruling.outcome == BLOCKED]
    way_out = f"Run `{gate_event.line}` in a call of its own, where the host may be able to ask."
    return [it.headline for it in blocked] + [way_out for it in blocked if it.breaks[0].relation == "ask"]
