"""Analyse the Python side of a change once, for all the searches."""

from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.scheduling import SharedTasks
from pdks_verify.languages.python.analysis.recorded_coverage import RecordedCoverage, record_coverage
from pdks_verify.languages.python.analysis.targets import Targets

_RECORDING_SHARE = 0.2


class PythonChange:
    """Holds the changed functions, and records which tests reach them. Get it from `SearchContext.shared`."""

    def __init__(self, search: SearchContext) -> None:
        context = search.context
        self.targets = Targets(context.snapshot, search.budget, with_moves=context.intent.is_by_flag)
        self._search = search
        self._recordings = SharedTasks[RecordedCoverage]()

    async def coverage(self) -> RecordedCoverage:
        """Return how head's tests use the targets."""
        context, seconds = self._search.context, _RECORDING_SHARE * self._search.budget.seconds
        return await self._recordings.result("tests", lambda: record_coverage(context, self.targets, seconds))
