"""What one run of tests showed."""

import re
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, Field

from pdks_verify.runners.errors import main_error
from pdks_verify.sandbox.job import Ending

_TELLING = re.compile(r"Error\b|error:|not found|No module named")


class Compared(BaseModel, frozen=True):
    """The two sides of an equality that failed, and whether they differ in more than form."""

    left: str
    right: str
    difference: Literal["value", "text", "order", "rounding"] = "value"


class RecordedTest(BaseModel, frozen=True):
    """One test's result in one run."""

    id: str
    """Unique in a run and the same on every run: `FILE::GROUP::NAME`, or FILE for one that did not load."""
    file: str
    """From the project's root; empty if the runner does not say."""
    name: str = ""
    """The test as its source names it, without groups or parameters. Empty for a file that did not load."""
    outcome: Literal["passed", "failed", "skipped"]
    message: str = ""
    """The failure in a line or two, starting with the exception's type where there is one.

    For a skipped test it is the reason, if the runner gives one.
    """
    detail: str = ""
    frames: tuple[tuple[str, int], ...] = ()
    """The failure's stack within the project, outermost first."""
    compared: Compared | None = None
    ran_change: bool = False
    """It ran a changed line. Only a measured run of Python's tests says so."""
    made_requests: bool = False
    """It used the test client of a Python web framework."""


class Argument(BaseModel, frozen=True):
    """A value that a test passed straight to a function of the project."""

    path: str
    line: int
    name: str
    type: str
    number: float | None = None
    empty: bool = False


class Trace(BaseModel, frozen=True):
    """What a traced test file ran, read and wrote."""

    lines: dict[str, frozenset[int]] = {}
    """Lines run inside functions, by file. A file that was only imported has none."""
    data_read: frozenset[str] = frozenset()
    source_read: frozenset[str] = frozenset()
    """Source files, git state and programs that the traced test file itself inspected."""
    written: frozenset[str] = frozenset()
    arguments: tuple[Argument, ...] = ()
    watched: frozenset[str] | None = None
    """The only files that cannot have been used unseen. None if that is so of every file."""

    def would_show(self, path: str) -> bool:
        """Return whether a file, or a line of it, that the trace lacks is known to have gone unused."""
        return self.watched is None or path in self.watched


class FileLines(BaseModel, frozen=True):
    """Which of the wanted lines of one file ran. A line in neither set holds nothing that can run."""

    ran: frozenset[int] = frozenset()
    missed: frozenset[int] = frozenset()
    is_measured: bool = True
    """False where the file was loaded in a way that hides its lines, such as without a source map."""


class Results(BaseModel, frozen=True):
    """The tests that a runner read from one run."""

    tests: tuple[RecordedTest, ...] = ()
    complete: bool = False
    """The runner wrote a per-test report and reached its end."""
    failed_linters: tuple[str, ...] = ()
    """The linters and coverage thresholds that failed, where the command would have passed without them."""
    runs_whole: bool = False
    """The command starts a framework that runs all its tests, whichever were selected."""
    trace: Trace | None = None
    problem: str = ""
    """Why the results are not complete, with the fix, where the runner knows more than the output shows."""


class Report(Results, frozen=True):
    """A run's results, with how its command ended and what it printed."""

    ending: Ending = Ending.EXITED
    exit_code: int | None = None
    seconds: float = 0
    """How long the command took. A cached report keeps it, so a rerun plans with the same times."""
    output: str = ""
    """Its start and its end, if it is long."""
    whole_output: str = Field("", exclude=True)
    """Kept only for a run that failed, and never cached."""
    lines: dict[str, FileLines] | None = None
    """Of the wanted files, those that were loaded. None if the run was not, or could not be, measured."""
    altered: tuple[str, ...] = ()
    """Files of the tree that the run changed. Only looked for in a traced run."""

    @property
    def prints_an_error(self) -> bool:
        return _TELLING.search(self.output) is not None

    @property
    def last_words(self) -> str:
        """Return the line of output most likely to say what went wrong."""
        if self.problem:
            return self.problem
        return main_error(self.output)

    @cached_property
    def by_id(self) -> dict[str, RecordedTest]:
        return {test.id: test for test in self.tests}

    @cached_property
    def by_file(self) -> dict[str, list[RecordedTest]]:
        groups: dict[str, list[RecordedTest]] = {}
        for test in self.tests:
            groups.setdefault(test.file, []).append(test)
        return groups

    @cached_property
    def by_function(self) -> dict[tuple[str, str], list[RecordedTest]]:
        """Group the runs of each test function, one for each set of parameters, by its file and name."""
        groups: dict[tuple[str, str], list[RecordedTest]] = {}
        for test in self.tests:
            groups.setdefault((test.file, test.name), []).append(test)
        return groups

    @cached_property
    def failures(self) -> dict[str, RecordedTest]:
        return {test.id: test for test in self.tests if test.outcome == "failed"}

    @cached_property
    def passes(self) -> dict[str, RecordedTest]:
        return {test.id: test for test in self.tests if test.outcome == "passed"}

    def passed(self, test: RecordedTest) -> bool:
        """Return whether the test passed in this run.

        For a file that did not load elsewhere: it loaded here, and some test in it passed.
        """
        if test.name:
            return test.id in self.passes
        loaded = test.id not in self.failures
        return loaded and any(other.file == test.file and other.outcome == "passed" for other in self.tests)
