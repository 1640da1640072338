"""Put a step that is only being considered before the gates, which then run nothing and remember nothing."""

from collections.abc import Callable, Iterable
from typing import Any

from pdks_covenant.gates.conditions import ConditionEvaluator
from pdks_covenant.gates.evaluator import GateEvaluator
from pdks_covenant.gates.event import GateEvent
from pdks_covenant.gates.loop_guard import LoopGuard
from pdks_covenant.gates.records import Records
from pdks_covenant.policy_types import GateCondition, GateData
from pdks_covenant.rulings import Ruling
from polydeukes.gates.project_facts import ProjectFacts
from polydeukes.hooks.call import HookCall
from polydeukes.hooks.gates.evaluators import GateEvaluators
from polydeukes.hooks.gates.tool_events import before_tool
from polydeukes.project.places import Project

Data = dict[str, Any]

RUNS_A_COMMAND, READS_THE_SESSION = "they need a command to run", "they read the session"
ASKS_THE_PERSON = "they ask the person"
_OF_THE_SESSION = {"finished_since_commit", "agents_are_running"}


def ask_gates(call: HookCall, undecided: dict[str, str]) -> list[Ruling]:
    """Return the gates' rulings. Each gate that applies but cannot be decided goes into `undecided`."""
    evaluators = _DryEvaluators(call, undecided)
    before_tool(call, evaluators)
    return [ruling for evaluator in evaluators.used() for ruling in evaluator.rulings]


class _UnchangedRecords(Records):
    def change(self, part: str, change: Callable[[Data], Data], *, is_shared: bool = False) -> bool:
        return False


class _DryEvaluator(GateEvaluator):
    undecided: dict[str, str]

    def _perform(
        self, gate: GateData, gate_event: GateEvent, conditions: ConditionEvaluator, guard: LoopGuard | None
    ) -> Ruling | None:
        # An earlier gate's command may be what brings the verdict.
        awaits_a_run = conditions.asked_for_verdict and RUNS_A_COMMAND in self.undecided.values()
        if gate["verb"] in self.due:
            return None
        if gate["verb"] == "ask":
            self.undecided[gate["label"]] = ASKS_THE_PERSON
        elif gate["verb"] == "run" or awaits_a_run:
            self.undecided[gate["label"]] = RUNS_A_COMMAND
        elif _reads_the_session([*gate["when"], *gate["unless"]]):
            self.undecided[gate["label"]] = READS_THE_SESSION
        else:
            return super()._perform(gate, gate_event, conditions, guard)
        return None


class _DryEvaluators(GateEvaluators):
    def __init__(self, call: HookCall, undecided: dict[str, str]) -> None:
        super().__init__(call)
        self._undecided = undecided

    def of(self, project: Project) -> GateEvaluator:
        if project.root not in self._by_root:
            facts = ProjectFacts(project, self._call.policy)
            facts.records = _UnchangedRecords(project.folder, self._call.event.session)
            evaluator = self._by_root[project.root] = _DryEvaluator(facts, self._call.override)
            evaluator.undecided = self._undecided
        return self._by_root[project.root]


def _reads_the_session(conditions: Iterable[GateCondition]) -> bool:
    return any(
        _reads_the_session(it["value"]) if it["name"] in ("not", "any") else it["name"] in _OF_THE_SESSION
        for it in conditions
    )
