"""What the searching probes share: one clock, one seed, and one survey of the tests."""

import asyncio
from collections.abc import Awaitable, Iterable
from functools import cached_property
from random import Random
from typing import TypeVar

from pdks_verify.context import RunContext
from pdks_verify.execution.budget import SearchBudget
from pdks_verify.execution.scheduling import SharedTasks
from pdks_verify.languages.python.analysis.recorded_coverage import RecordedCoverage, take_survey
from pdks_verify.languages.python.analysis.targets import Targets
from pdks_verify.verdict import ProbeCoverage

Answer = TypeVar("Answer")
_SURVEY_SHARE = 0.2


class SearchContext:
    def __init__(self, context: RunContext) -> None:
        self.context = context
        self.budget = SearchBudget(context.settings.budget)
        self._surveys = SharedTasks[RecordedCoverage]()

    async def in_time(self, work: Awaitable[Answer], share: float = 1) -> Answer | None:
        """Return the result, or stop the work and return None once this share of the budget is spent."""
        try:
            return await asyncio.wait_for(work, self.budget.left(share))
        except TimeoutError:
            return None

    def random(self, purpose: str) -> Random:
        """The same for every change, so that an edit elsewhere does not reshuffle what is tried."""
        return Random(purpose)

    def account(self, probe: str, did: str, not_reached: Iterable[str] = ()) -> None:
        """A probe that the change gives nothing to do says nothing."""
        self.context.probes.append(ProbeCoverage(name=probe, did=did, not_reached=tuple(not_reached)))

    @cached_property
    def targets(self) -> Targets:
        return Targets(self.context.snapshot, self.budget)

    async def survey(self) -> RecordedCoverage:
        seconds = _SURVEY_SHARE * self.budget.seconds
        return await self._surveys.result("python", lambda: take_survey(self.context, self.targets, seconds))
