"""Read from a run of tests what became of a mutant."""

from enum import Enum, auto

from pdks_verify.mutation.plan import BatchOfTests
from pdks_verify.runners.report import Report
from pdks_verify.sandbox.job import Ending


class Fate(Enum):
    """What one batch of tests made of an edit."""

    SURVIVED = auto()
    FAILED = auto()
    """A test that passes without the edit failed."""
    STOPPED = auto()
    """The run hung, or hit another limit."""
    UNUSABLE = auto()
    """It did not compile or load, or the run says nothing for another reason."""


def fate_in(report: Report, batch: BatchOfTests) -> Fate:
    head = batch.head
    if report.ending is not Ending.EXITED:
        return Fate.UNUSABLE if report.ending is Ending.NOT_STARTED else Fate.STOPPED
    failures = [test for test in report.failures.values() if test.id not in head.failures]
    if any(test.name for test in failures):
        return Fate.FAILED
    if failures or (head.complete and not report.complete) or (head.passes and not report.passes):
        return Fate.UNUSABLE
    expected = head.passes.keys() if batch.is_whole else {test.id for test in batch.only}
    # A part of the suite may miss a threshold of coverage, and a formatter may dislike any edit.
    only_lints = report.failed_linters and not any("tsc" in name for name in report.failed_linters)
    ends_alike = not batch.is_whole or report.exit_code == head.exit_code or only_lints
    return Fate.SURVIVED if ends_alike and report.passes.keys() >= expected else Fate.UNUSABLE
