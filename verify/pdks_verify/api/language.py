"""What a language supplies to the API probe."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Hashable, Iterator
from typing import Any, Generic, Protocol, runtime_checkable

from pdks_core.snapshot import Snapshot
from pdks_verify.api.breaks import BreakFacts, Found
from pdks_verify.claims import ProofFile
from pdks_verify.context import RunContext
from pdks_verify.execution.budget import Deadline


class ApiLanguage(ABC, Generic[Found]):
    """Finds the breaks of one change by reading, and writes the tests that show them."""

    changed: list[str]
    """The changed modules that may hold public names."""
    compared: list[str]
    """Those that `breaks` had the time for."""

    @abstractmethod
    def breaks(self, deadline: Deadline) -> list[Found]:
        """Return one break for each definition, under the best known of its names."""

    @abstractmethod
    def unreadable(self) -> list[str]:
        """Return what `breaks` could not read, each with the reason in brackets."""

    @abstractmethod
    def facts(self, breaks: list[Found], deadline: Deadline) -> Iterator[BreakFacts[Found]]:
        """Yield the facts of the breaks in their order, until the time is up."""

    @abstractmethod
    def spot(self, found: Found) -> tuple[str, int]:
        """Return the place of the edit behind a break, in head's numbering."""

    @abstractmethod
    def cause(self, found: Found) -> Hashable:
        """Return a value that is equal for the breaks that one finding should tell of."""

    @abstractmethod
    def was_and_now(self, found: Found) -> str:
        """Say in one line what worked, and what happens now."""

    def obstacle(self, context: RunContext, found: Found) -> str | None:
        """Return why no test can show the break here, if that is known without running one."""
        return None

    @abstractmethod
    def proofs(self, context: RunContext, found: Found) -> AsyncIterator[ProofFile]:
        """Yield the tests to try, the best first."""

    @abstractmethod
    def is_shown_by(self, failure: str, found: Found) -> bool:
        """Return whether a proof's failure is this very break, and not another fault on the way to it."""


@runtime_checkable
class HasApi(Protocol):
    """The part of a language that the API probe uses."""

    def api(self, snapshot: Snapshot) -> ApiLanguage[Any] | None: ...
