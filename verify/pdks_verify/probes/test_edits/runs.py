"""Compare the tests of two runs, although ids may change with a file's name or from run to run."""

import re
from collections import Counter
from collections.abc import Iterable

from pdks_core.snapshot import Snapshot
from pdks_verify.probes.blame import moved_to
from pdks_verify.runners.report import RecordedTest, Report


def function_of(test: RecordedTest) -> str:
    """Return a key that is the same for each of a test's parameter sets, subtests or table rows."""
    stem = test.id.partition("[")[0]
    return stem if stem.endswith(f"::{test.name}") else f"{test.file}::{test.name}"


def group_runs(tests: Iterable[RecordedTest]) -> dict[str, list[RecordedTest]]:
    groups: dict[str, list[RecordedTest]] = {}
    for test in tests:
        groups.setdefault(function_of(test), []).append(test)
    return groups


def on_head(snapshot: Snapshot, test: RecordedTest) -> RecordedTest:
    return moved_to(test, snapshot.head_path(test.file))


def not_loaded(failures: Iterable[RecordedTest]) -> tuple[str, ...]:
    """List as path prefixes what load errors keep from running: a file, a Go package or a Rust build."""
    files = (test.file for test in failures if not test.name)
    return tuple(re.sub(r"[^/]*\.go$|.*\.(rs|toml)$", "", file) for file in files)


def stopped_running(before: Report, after: Report, snapshot: Snapshot | None = None) -> list[RecordedTest]:
    """List the tests that passed before and did not run after. `snapshot` says which files were renamed.

    A function that runs as often as before has lost nothing, whatever its parameters are now called.
    """
    ran = group_runs(test for test in after.tests if test.outcome != "skipped")
    skipped = {test.id for test in after.tests if test.outcome == "skipped"}
    broken = not_loaded(after.failures.values())
    lost = []
    for runs in group_runs(test for test in before.tests if test.outcome != "skipped").values():
        moved = {on_head(snapshot, test) if snapshot else test: test for test in runs}
        first = next(iter(moved))
        if not first.file.startswith(broken):
            later = ran.get(function_of(first), [])
            gone = {*_missing(list(moved), later), *(test for test in moved if test.id in skipped)}
            lost += [test for here, test in moved.items() if here in gone and test.outcome == "passed"]
    return lost


def case_name(test: RecordedTest) -> str:
    """Return the id without its file, and without the row numbers that pytest gives to unnamed parameters."""
    function, bracket, parameters = test.id.partition("::")[2].partition("[")
    return function + bracket + re.sub(r"(?<=[a-z_])\d+(?=[-\]])", "", parameters)


def _missing(runs: list[RecordedTest], later: list[RecordedTest]) -> list[RecordedTest]:
    """List one function's runs that have no match later. Ids shift, so failed ones count as gone first."""
    ids, cases = {test.id for test in later}, Counter(map(case_name, later))
    unmatched = []
    for test in sorted(runs, key=lambda test: (test.outcome == "failed", test.id not in ids)):
        cases[case_name(test)] -= 1
        if cases[case_name(test)] < 0:
            unmatched.append(test)
    return unmatched[::-1][: max(len(runs) - len(later), 0)]
