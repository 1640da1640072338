"""Keep one gate evaluator for a call's project, and one for each other worktree that it commits in."""

from __future__ import annotations

from pdks_covenant.gates.evaluator import GateEvaluator
from pdks_covenant.rulings import BLOCKED
from polydeukes.gates.project_facts import ProjectFacts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall
    from polydeukes.project.places import Project


class GateEvaluators:
    """The gate evaluators of one hook call, by project."""

    def __init__(self, call: HookCall, *, can_ask: bool = False) -> None:
        self._call = call
        self._can_ask = can_ask
        self._by_root: dict[str, GateEvaluator] = {}

    def of(self, project: Project) -> GateEvaluator:
        if project.root not in self._by_root:
            call = self._call
            facts = ProjectFacts(project, call.policy, call.event.session, foresight=call.foresight)
            facts.has_git_hooks_on = call.host.runs_git_hooks
            self._by_root[project.root] = GateEvaluator(facts, call.override, can_ask=self._can_ask)
            self._by_root[project.root].approved = call.approved
        return self._by_root[project.root]

    def used(self) -> list[GateEvaluator]:
        return list(self._by_root.values())

    def have_blocked(self) -> bool:
        return any(ruling.outcome == BLOCKED for evaluator in self.used() for ruling in evaluator.rulings)
