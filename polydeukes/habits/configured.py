"""Put a history's commands before one discipline or gate of the config, with the hooks' own code."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.sections import nearest
from pdks_covenant.calls import SESSION, AgentSession, JudgedCall, JudgeRequest, Tools
from pdks_covenant.gates.conditions import ConditionEvaluator
from pdks_covenant.gates.event import MAIN_ACTOR, GateEvent, commits
from pdks_covenant.habits.rules import SHAPES
from pdks_covenant.habits.runs import FAILED, PASSED, UNKNOWN, HistoryEntry, HistoryRun, HistoryStep, LinePart
from pdks_covenant.habits.scoring import Score, freshness
from pdks_covenant.judge import Judge
from pdks_covenant.policy import Policy
from pdks_covenant.policy_types import GateCondition, GateData
from pdks_covenant.rulings import SKIPPED
from pdks_covenant.shell.analysis import commands_of
from pdks_covenant.workspace import Workspace
from polydeukes.config.discovery import find_name
from polydeukes.config.loading import load
from polydeukes.gates.project_facts import ProjectFacts
from polydeukes.habits.projects import Library
from polydeukes.habits.records import Json
from polydeukes.hosts.journal_reading import Reading
from polydeukes.hosts.registry import shell_tools
from polydeukes.project.places import Project

Holds = Callable[[HistoryEntry, list[dict[str, Any]]], bool | None]
"""Of a call, given the session's earlier ones. None if the rule is not about it."""
_KNOWN_FROM_JOURNALS = {"command", "git", "not", "any"}
_RECENT = 20
_NO_PART = LinePart("", "")


def judge_named(root: Path, name: str) -> Holds:
    policy = load(str(root)).policy if find_name(str(root)) else None
    rules = {rule.id: rule for rule in policy.rules} if policy else {}
    events = policy.gates["events"].items() if policy else ()
    gates = {gate["label"]: (event, gate) for event, listed in events for gate in listed}
    if policy and name in rules:
        rule = rules[name]
        if (
            rule.is_about_files
            or SESSION not in rule.surfaces
            or rule.reads & {"actor", "sidecar"}
            or rule.needs
        ):
            fix = f"Try it on past commits with `pdks covenant backtest --rule {name}`."
            raise PdksError(
                f"{name} reads more than commands, which is all that is taken from a journal.", fix
            )
        return _discipline(str(root), Policy({**policy.data, "rules": [rule.data], "protected": []}))
    if policy and name in gates:
        return _gate(str(root), policy, *gates[name])
    shapes = ", ".join(shape.format(subject="STEP", guard="OTHER") for shape in SHAPES.values())
    known = nearest(name, [*rules, *gates], "configured rules") if rules or gates else ""
    raise PdksError(f"There is no rule {name!r}.", f"A habit is one of: {shapes}. {known}".strip())


def score_configured(holds: Holds, library: Library, project: str) -> tuple[Score, Json]:
    """Score a rule of the config, and also how it did lately, as it has no day on which it was mined."""
    found, session, earlier = Score(), "", list[dict[str, Any]]()
    judged: list[tuple[float, bool]] = []
    for run in library.runs(project, Reading(library.settings(project).vocabulary())):
        session, earlier = run.session, earlier if run.session == session else []
        for call in run.calls:
            if call.line and (is_kept := holds(call, earlier)) is not None:
                outcome = UNKNOWN if call.exit is None else FAILED if call.exit else PASSED
                instance = (
                    HistoryRun(session, run.vocabulary),
                    HistoryStep(HistoryEntry(call.at, call.id), _NO_PART, outcome),
                )
                (found.kept if is_kept else found.exceptions).append(instance)
                found.clean += not is_kept and outcome != FAILED
                judged.append((call.at, is_kept))
            ended = {} if call.exit is None else {"succeeded": call.exit == 0}
            earlier.append({"name": call.tool, "args": {"command": call.line} if call.line else {}, **ended})
    found.stops = found.exceptions
    latest = [is_kept for _, is_kept in sorted(judged)[-_RECENT:]]
    state = freshness(sum(latest), len(latest))
    return found, {"since": {"holds": sum(latest), "of": len(latest)}, "freshness": state}


def _discipline(root: str, policy: Policy) -> Holds:
    def holds(call: HistoryEntry, earlier: list[dict[str, Any]]) -> bool | None:
        calls, tools = [JudgedCall(call.tool, {"command": call.line})], Tools([], shell_tools(), ["command"])
        request = JudgeRequest(calls, tools=tools, session=AgentSession(calls=earlier))
        rulings = Judge(policy, request, Workspace(root), call.at).judge().rulings
        own = [it for it in rulings if it.label == policy.rules[0].id and it.outcome != SKIPPED]
        return not any(ruling.headline for ruling in own) if own else None

    return holds


def _gate(root: str, policy: Policy, event: str, gate: GateData) -> Holds:
    asked = _asked([*gate["when"], *gate["unless"]]) - _KNOWN_FROM_JOURNALS
    if event not in ("pre_command", "pre_commit") or gate["verb"] != "block" or asked:
        lack = f"asks for `{min(asked)}`, which no journal records" if asked else "blocks no command"
        raise PdksError(
            f"The gate {gate['label']} {lack}.", "`pdks gain` shows what it has done in the hooks."
        )
    facts = ProjectFacts(Project(root), policy)

    def holds(call: HistoryEntry, _: list[dict[str, Any]]) -> bool | None:
        gate_event = GateEvent(event, MAIN_ACTOR, line=call.line)
        gate_event.analysis = commands_of(call.line)
        is_about = event == "pre_command" or commits(gate_event.analysis)
        if gate["unless"]:
            is_about = is_about and ConditionEvaluator({**gate, "unless": []}, gate_event, facts).apply()
        return not ConditionEvaluator(gate, gate_event, facts).apply() if is_about else None

    return holds


def _asked(conditions: list[GateCondition]) -> set[str]:
    nested = (name for it in conditions if it["name"] in ("not", "any") for name in _asked(it["value"]))
    return {*(condition["name"] for condition in conditions), *nested}
