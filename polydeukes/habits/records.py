"""Turn steps and scores into JSON. A command leaves only through here, redacted."""

from collections.abc import Iterable
from typing import Any

from pdks_core.telemetry import timestamp
from pdks_covenant.habits.mining import before
from pdks_covenant.habits.rules import VERIFY, MinedRule
from pdks_covenant.habits.runs import HistoryRun, HistoryStep
from pdks_covenant.habits.scoring import Instance, Score, score

Json = dict[str, Any]
_MOST_SHOWN_BEFORE = 12


def record_id(run: HistoryRun, step: HistoryStep) -> str:
    return f"{run.session}:{step.call.id}"


def ids(instances: Iterable[Instance]) -> list[str]:
    return [record_id(run, step) for run, step in instances]


def record(run: HistoryRun, step: HistoryStep) -> Json:
    earlier = before(run, step)
    passed = next((it for it in reversed(earlier) if it.is_a_pass), run.earlier_pass)
    return {
        "id": record_id(run, step),
        "at": timestamp(step.call.at),
        "session": run.session,
        "run": None if run.index < 0 else run.index,
        "subagent": step.call.agent or None,
        "kind": step.part.kind,
        "command": run.vocabulary.shown(step.part.text),
        "outcome": step.outcome,
        "before": [
            f"{it.part.kind} ({it.outcome})" if it.part.verifies else it.part.kind
            for it in earlier[-_MOST_SHOWN_BEFORE:]
        ],
        "verifiedBy": passed and record_id(run, passed),
    }


def figures(found: Score) -> Json:
    return {
        "holds": found.holds,
        "of": found.of,
        "wouldBlock": len(found.exceptions),
        "blockedThenClean": found.clean,
        "exceptions": ids(found.exceptions),
        "stops": list(dict.fromkeys(ids(found.stops))),
    }


def support(rule: MinedRule, found: Score, runs: list[HistoryRun]) -> Json:
    if rule.pattern != VERIFY:
        return {**figures(found), "window": "run"}
    in_run = score(rule, runs, within_run=True)
    return {**figures(found), "window": "session", "runSupport": {"holds": in_run.holds, "of": in_run.of}}
