"""What the searching probes share: one clock, one seed, and each language's analysis of the change."""

import asyncio
from collections.abc import Awaitable, Callable
from random import Random
from typing import Any, TypeVar, cast

from pdks_verify.context import RunContext
from pdks_verify.execution.budget import SearchBudget

Answer = TypeVar("Answer")


class SearchContext:
    """Holds the run's context and the budget, which starts when this is made."""

    def __init__(self, context: RunContext) -> None:
        self.context = context
        self.budget = SearchBudget(context.settings.budget)
        self._shared: dict[object, Any] = {}

    async def in_time(self, work: Awaitable[Answer], share: float = 1) -> Answer | None:
        """Return the result, or stop the work and return None once this share of the budget is spent."""
        try:
            return await asyncio.wait_for(work, self.budget.left(share))
        except TimeoutError:
            return None

    def random(self, purpose: str) -> Random:
        """Return a generator seeded alike for every change, so that an edit elsewhere reshuffles nothing."""
        return Random(purpose)

    def shared(self, make: Callable[["SearchContext"], Answer]) -> Answer:
        """Return what `make` builds, and build it only once for all the probes."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(Answer, self._shared[make])
