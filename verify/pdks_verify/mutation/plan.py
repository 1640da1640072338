"""What a language supplies to the mutation probe: its mutants, and the tests to try on each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.executor import Suite
from pdks_verify.mutation.mutant import Mutant, Splice
from pdks_verify.runners.report import RecordedTest, Report

NOT_RUN = "no passing test was seen to run it"
WHOLE_SUITE_SHARE = 0.4
"""The most of the budget that one run of the whole suite may take."""

Line = tuple[str, int]


@dataclass(frozen=True)
class BatchOfTests:
    """Tests that run together: a whole suite, some of its tests, or a narrower command."""

    suite: Suite
    head: Report
    """What the whole suite gave with no edit."""
    only: tuple[RecordedTest, ...] = ()
    is_narrowed: bool = False
    """The command is not the check's own, and runs fewer tests."""
    seconds: float | None = None
    """What its tests take, where each one's time was recorded."""

    @property
    def is_whole(self) -> bool:
        return not (self.only or self.is_narrowed)


@dataclass(frozen=True)
class PlannedMutant:
    """A mutant, with its file and the tests that cover its line."""

    path: str
    mutant: Mutant
    batches: tuple[BatchOfTests, ...]
    """Run in turn, until one kills it."""
    suites: tuple[BatchOfTests, ...]
    """Each whole suite that may run the line."""
    tests_that_ran: int | None = None
    """How many tests ran the line, where that is known."""
    is_measured: bool = True
    """The suite was seen to run the line."""
    may_miss_tests: bool = False
    """A test outside the batches may well run the line too."""
    trap: Splice | None = None
    """Raises an error at the statement. If no test fails on that, the tests do not run this source."""

    @property
    def line(self) -> Line:
        return self.path, self.mutant.line


@dataclass(frozen=True)
class MutationPlan:
    """One language's mutants, in the order in which to try them."""

    mutants: Sequence[PlannedMutant] = ()
    left: Sequence[tuple[Line, str]] = ()
    """The lines whose mutants cannot be tried, each with the reason."""
    not_reached: Sequence[str] = ()
    """Further rows for the report."""


class MutationPlanner(Protocol):
    """Plans one language's mutants for one run."""

    async def plan(self) -> MutationPlan: ...


@runtime_checkable
class Mutable(Protocol):
    """The part of a language that the mutation probe uses."""

    def mutation(self, search: SearchContext) -> MutationPlanner: ...
