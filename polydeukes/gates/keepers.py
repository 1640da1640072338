"""The keepers of one hook call: one for its project, and one for each other worktree that it commits in."""

from __future__ import annotations

from pdks_covenant.gates.keeper import Keeper
from pdks_covenant.rulings import BLOCKED
from polydeukes.gates.project_facts import ProjectFacts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.places import Project
    from polydeukes.hooks.step import Step


class Keepers:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._by_root: dict[str, Keeper] = {}

    def of(self, project: Project) -> Keeper:
        if project.root not in self._by_root:
            facts = ProjectFacts(project, self._step.policy, self._step.event.session)
            self._by_root[project.root] = Keeper(facts, self._step.valve)
        return self._by_root[project.root]

    def used(self) -> list[Keeper]:
        return list(self._by_root.values())

    def have_blocked(self) -> bool:
        return any(ruling.outcome == BLOCKED for keeper in self.used() for ruling in keeper.rulings)
