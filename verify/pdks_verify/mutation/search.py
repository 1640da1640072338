"""Run mutants against their tests, and keep a survivor only if the whole suite bears it out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pdks_verify.context import RunContext
from pdks_verify.mutation.fates import Fate, fate_in
from pdks_verify.mutation.mutant import Splice
from pdks_verify.mutation.plan import WHOLE_SUITE_SHARE, BatchOfTests, Line, PlannedMutant
from pdks_verify.sandbox.job import Ending

_SECONDS_TO_START = 0.7
_LEAST_PATIENCE = 4
_SLOWDOWN_OF_TESTS = 4
_SLOWDOWN_OF_SUITE = 2
_UNUSABLE = "with the edit, the tests did not compile, load or finish"
_UNCONFIRMED = "the whole suite did not confirm that the mutant survives"
_UNREACHED = "no test fails even if it raises an error"


@dataclass
class MutationSearch:
    """Tries mutants in turn until the allowance is spent."""

    context: RunContext
    allowance: float
    """In recorded seconds and not by the clock, so that a rerun tries the same mutants."""
    tried: list[PlannedMutant] = field(default_factory=list)
    survivors: list[PlannedMutant] = field(default_factory=list)
    left: dict[Line, str] = field(default_factory=dict)
    """The lines whose mutants showed nothing, each with the reason."""
    _spent: float = 0
    _reached: set[str] = field(default_factory=set)
    """The files in which an edit made a test fail."""
    _chose_well: dict[str, bool] = field(default_factory=dict)
    """By command: whether the whole suite agreed with the chosen tests on their first survivor."""

    async def run(self, mutants: Iterable[PlannedMutant]) -> None:
        for planned in mutants:
            if self._spent >= self.allowance:
                return
            fate = await self._fate(planned.path, planned.mutant.edit, planned.batches)
            if fate is Fate.UNUSABLE:
                self.left[planned.line] = _UNUSABLE
                continue
            if fate is Fate.SURVIVED:
                if not await self._is_reached(planned):
                    self.left[planned.line] = _UNREACHED
                    continue
                if await self._is_confirmed(planned):
                    self.survivors.append(planned)
                else:
                    self.left[planned.line] = _UNCONFIRMED
            self.tried.append(planned)

    async def _is_reached(self, planned: PlannedMutant) -> bool:
        """Return whether the tests run this source, and not a stale build or nothing of it."""
        if planned.is_measured and (planned.trap is None or planned.path in self._reached):
            return True
        trap = planned.trap
        return trap is not None and await self._fate(planned.path, trap, planned.batches) is Fate.FAILED

    async def _is_confirmed(self, planned: PlannedMutant) -> bool:
        """Put a suite's first survivor to all its tests, and later ones where the choice is in doubt.

        The choice does not see a line run at import, in a child process or for a cached result.
        """
        command, spent = planned.suites[0].suite.command, self._spent
        rest = [suite for suite in planned.suites if suite not in planned.batches]
        if not rest or (self._chose_well.get(command) and not planned.may_miss_tests):
            return True
        patience = WHOLE_SUITE_SHARE * self.context.settings.budget
        survives = await self._fate(planned.path, planned.mutant.edit, rest, patience) is Fate.SURVIVED
        if command not in self._chose_well:
            self._chose_well[command], self._spent = survives, spent
        return survives

    async def _fate(
        self, path: str, edit: Splice, batches: Iterable[BatchOfTests], patience: float = 0
    ) -> Fate:
        head, executor = self.context.snapshot.head, self.context.executor
        tree = head.with_entries({path: head.entry_with_text(path, edit.applied_to(head.text(path) or ""))})
        for batch in batches:
            seconds = patience or _patience(batch)
            report = await executor.test(batch.suite, tree, only=batch.only, seconds=seconds)
            cost = _SECONDS_TO_START + (report.seconds if batch.seconds is None else batch.seconds)
            self._spent += seconds if report.ending is Ending.TIMEOUT else cost
            fate = fate_in(report, batch)
            if fate is Fate.FAILED:
                self._reached.add(path)
            if fate is not Fate.SURVIVED:
                return fate
        return Fate.SURVIVED


def _patience(batch: BatchOfTests) -> int:
    """Return the seconds after which a mutant is taken to hang."""
    if batch.seconds is None:
        return round(_LEAST_PATIENCE + _SLOWDOWN_OF_SUITE * batch.head.seconds)
    return round(_LEAST_PATIENCE + _SLOWDOWN_OF_TESTS * batch.seconds)
