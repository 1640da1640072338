"""Keep the gates of `githooks`, and let a person at a terminal answer a block."""

from __future__ import annotations

import os
import shutil
import time

from pdks_core.telemetry import timestamp
from pdks_covenant import reporting
from pdks_covenant.gates.evaluator import GateEvaluator
from pdks_covenant.rulings import ASKED, BLOCKED, NOBODY_TO_ASK, WITNESSED, Judgment
from pdks_covenant.witness import WitnessOverride
from polydeukes import terminal
from polydeukes.config.compiled import log_of
from polydeukes.git_hooks.events import gate_events_of
from polydeukes.hosts.registry import has_a_hosts_variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.policy import Policy
    from pdks_covenant.policy_types import GateData
    from pdks_covenant.rulings import Ruling
    from polydeukes.git_hooks.run import HookRun
    from polydeukes.project.places import Project

_FOR_A_PERSON = "Fix that, or run git at a terminal, where you can allow it once."
_TO_APPROVE = f"{NOBODY_TO_ASK} A person can approve it by running git at a terminal."
_FOR_AN_AGENT = (
    "Fix that and try again. If you cannot, tell the user, who can allow it by running git at a terminal."
)


def apply_git_gates(run: HookRun, policy: Policy, *, is_agents: bool) -> list[str]:
    """Return the first block that no person allowed, with the ways out; nothing if git may go on."""
    hook, project = run.hook, run.project
    now_ms, judgment = time.time() * 1000, Judgment([])
    # An agent whose hooks are off may have a terminal too.
    can_ask = not is_agents and not has_a_hosts_variable() and terminal.is_attended()
    index_copy = _copy_outside_index(project)
    try:
        for ruling in _rulings(run, policy, now_ms):
            reporting.redact(Judgment([ruling]))
            judgment.rulings.append(ruling)
            if ruling.outcome not in (BLOCKED, ASKED):
                continue
            is_question, ruling.outcome = ruling.outcome == ASKED, BLOCKED
            if not can_ask:
                return [ruling.headline, _TO_APPROVE if is_question else _ways_out(hook, is_agents)]
            if not terminal.agrees(f"{ruling.headline}\nAllow {ruling.label} this once?"):
                return [
                    "It was not approved." if is_question else f"Fix that and try again. {way_around(hook)}"
                ]
            ruling.outcome = WITNESSED
    finally:
        if index_copy:
            os.unlink(index_copy)
        log_of(project.root, None, policy).append(timestamp(now_ms), reporting.rows(judgment))
    return []


def way_around(hook: str) -> str:
    command = "push" if hook == "pre-push" else "commit"
    return f"A person can skip every hook with `git {command} --no-verify`."


def _copy_outside_index(project: Project) -> str | None:
    """Copy an index from outside git's folder into it, as our commands in a gate take no other."""
    index = os.path.realpath(os.environ.get("GIT_INDEX_FILE", ""))
    if not os.path.isfile(index) or index.startswith(os.path.realpath(project.git_dir) + os.sep):
        return None
    os.environ["GIT_INDEX_FILE"] = shutil.copy2(index, os.path.join(project.folder(), f"index-{os.getpid()}"))
    return os.environ["GIT_INDEX_FILE"]


def _ways_out(hook: str, is_agents: bool) -> str:
    if is_agents:
        return _FOR_AN_AGENT
    return f"{'Fix that and try again.' if has_a_hosts_variable() else _FOR_A_PERSON} {way_around(hook)}"


def _rulings(run: HookRun, policy: Policy, now_ms: float) -> Iterator[Ruling]:
    """Keep one gate at a time, so that the caller can go on after a block."""
    performed = set()
    for gate_event, facts in gate_events_of(run, policy):
        for gate in policy.gates["events"][gate_event.event]:
            # A push of many refs does the same thing only once.
            deed = (gate["id"], facts.branch if _has_placeholders(gate) else "")
            if deed in performed:
                continue
            evaluator = GateEvaluator(facts, WitnessOverride(None, None, now_ms), can_ask=True)
            evaluator.apply_these([gate], gate_event)
            for ruling in evaluator.rulings:
                performed.add(deed)
                yield ruling


def _has_placeholders(gate: GateData) -> bool:
    action = gate["action"]
    return any("{" in text for text in (action.get("message", ""), *action.get("command", ())))
