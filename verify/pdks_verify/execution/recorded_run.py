"""Run one job's tests, and turn what they leave into a report with no secret or path of this machine."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from pdks_core.git.objects import Tree
from pdks_core.redaction import Redactor, map_strings
from pdks_core.text import shorten, without_colour
from pdks_verify.execution.staged_jobs import StagedJob
from pdks_verify.file_kinds import is_harness
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.runners.runner import Finished, Runner, WantedLines
from pdks_verify.sandbox.job import Backend, Ending, JobResult

_KEPT_OUTPUT = 6000
_LOGGED_OUTPUT = 2_000_000
_PRINTED = {"message", "detail", "compared"}


@dataclass(frozen=True)
class RecordedRun:
    """Says what to record of one run of tests on a tree."""

    runner: Runner
    tree: Tree
    wanted: WantedLines
    _: KW_ONLY
    is_traced: bool
    is_logged: bool

    def report(
        self, staged: StagedJob, backend: Backend, stop: threading.Event, redact: Redactor
    ) -> tuple[Report, JobResult]:
        """Run the job, and return its report with the raw result."""
        folders, seen = staged.job.folders, backend.view(staged.job).project
        before = _stamps(folders.project, self.tree) if self.is_traced else {}
        started = time.monotonic()
        outcome = staged.run_command(backend, stop)
        seconds = time.monotonic() - started
        after = _stamps(folders.project, self.tree) if self.is_traced else {}
        finished = Finished(outcome, folders.results, seen, self.tree)
        results = self.runner.read(finished)

        def tidy(text: str) -> str:
            return redact(without_colour(text).replace(f"{seen}{os.sep}", "").replace(str(seen), "."))

        altered = {path for path in before if before[path] != after.get(path)} - staged.rewritten
        if results.trace:
            altered |= {path for path in results.trace.written if path in self.tree or is_harness(path)}
        printed = outcome.stdout + outcome.stderr
        has_log = self.is_logged and outcome.exit_code != 0
        report = Report(
            tests=tuple(_tidied(test, tidy) for test in results.tests),
            complete=results.complete and outcome.ending is Ending.EXITED,
            failed_linters=results.failed_linters,
            runs_whole=results.runs_whole,
            trace=results.trace,
            problem=tidy(results.problem),
            ending=outcome.ending,
            exit_code=outcome.exit_code,
            seconds=seconds,
            output=tidy(shorten(printed, _KEPT_OUTPUT)),
            whole_output=tidy(shorten(printed, _LOGGED_OUTPUT)) if has_log else "",
            lines=self.runner.read_lines(finished, self.wanted) if self.wanted else None,
            altered=tuple(sorted(altered)),
        )
        return report, outcome


def _tidied(test: RecordedTest, tidy: Callable[[str], str]) -> RecordedTest:
    if test.outcome == "passed":
        return test
    return RecordedTest.model_validate(
        test.model_dump() | map_strings(tidy, test.model_dump(include=_PRINTED))
    )


def _stamps(folder: Path, tree: Tree) -> dict[str, tuple[int, int, int]]:
    """Return each file's size, inode and time of last status change.

    The time of the last status change cannot be set back, so it shows an edit that was undone too.
    """
    found = {}
    for path, entry in tree.entries.items():
        if entry.is_file:
            with suppress(OSError):
                stat = os.lstat(f"{folder}/{path}")
                found[path] = (stat.st_size, stat.st_ino, stat.st_ctime_ns)
    return found
