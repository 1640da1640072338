"""Tell the failures that a change caused from those that were there before, or come and go."""

import asyncio
import re
from dataclasses import dataclass, field

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_verify.execution.executor import Executor, Suite
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.sandbox.job import Ending

_REPEATS = 4
_MOST_WHOLE_REPEATS = 3
_VARIES = re.compile(
    r"0x[0-9a-f]+|[0-9a-f]{8}(-?[0-9a-f]{4,})*|/tmp/\S+|\d+([.:-]\d+){2,}|:\d+|[\d.]+ ?m?s\b"
)


@dataclass
class Blame:
    """A run's failing tests, sorted by whether the change caused them."""

    new: list[RecordedTest] = field(default_factory=list)
    old: list[RecordedTest] = field(default_factory=list)
    """They fail on base in the same way."""
    different: list[RecordedTest] = field(default_factory=list)
    """They fail on base too, for another reason."""
    flaky: list[RecordedTest] = field(default_factory=list)
    unconfirmed: list[RecordedTest] = field(default_factory=list)
    """A later run did not report them, so they are known neither to fail again nor to pass."""
    unknown: list[RecordedTest] = field(default_factory=list)
    """Base has their file but did not get as far as running them."""


async def blame_failures(
    executor: Executor, suite: Suite, tree: Tree, failures: list[RecordedTest], repeats: int = _REPEATS
) -> Blame:
    """Sort the failures of the first run of `suite` on `tree`, running them again on both sides."""
    snapshot, blame = executor.snapshot, Blame()
    if not failures:
        return blame
    first = await (executor.test_head(suite) if tree.id == snapshot.head.id else executor.test(suite, tree))
    base = await executor.test(suite, snapshot.base) if snapshot.base_commit else Report(complete=True)
    failed_before = set(map(_likeness, base.failures.values()))
    suspects, reruns = [], _Reruns(executor, suite, tree, first, base)
    for test in failures:
        earlier = on_base(snapshot, test)
        earlier = counterpart(earlier, first, base) or earlier
        if base.passed(earlier):
            suspects.append(test)
            reruns.controls[test.id] = earlier
        elif _likeness(test) in failed_before:
            blame.old.append(test)
        elif earlier.id in base.failures:
            blame.different.append(test)
        elif earlier.file in base.failures or (not base.complete and earlier.file in snapshot.base):
            blame.unknown.append(test)
        else:
            suspects.append(test)

    # A test that behaves otherwise alone depends on its neighbours or on chance. The whole suite tells.
    isolable = await reruns.steady(suspects, range(1, 2), alone=True) if can_narrow(suite, first) else []
    alone = {test.id for test in isolable}
    blame.new = await reruns.steady(isolable, range(2, repeats + 1), alone=True)
    blame.new += await reruns.steady(
        [test for test in suspects if test.id not in alone],
        range(1, min(repeats, _MOST_WHOLE_REPEATS) + 1),
        alone=False,
    )
    confirmed = {test.id for test in blame.new}
    for test in (test for test in suspects if test.id not in confirmed):
        (blame.flaky if test.id in reruns.wavered else blame.unconfirmed).append(test)
    return blame


def can_narrow(suite: Suite, whole: Report) -> bool:
    """Return whether a few of the tests in this report can run without the rest."""
    return suite.runner.selects and not whole.runs_whole


@dataclass
class _Reruns:
    executor: Executor
    suite: Suite
    tree: Tree
    first: Report
    base: Report
    controls: dict[str, RecordedTest] = field(default_factory=dict)
    """By failing test, its version that passed on base."""
    wavered: set[str] = field(default_factory=set)
    """The tests that were seen to pass on `tree`, or to fail on base."""

    async def steady(self, tests: list[RecordedTest], seeds: range, *, alone: bool) -> list[RecordedTest]:
        """Return the tests that fail on the tree, and pass on base, under every seed."""
        for seed in seeds:
            if not tests:
                break
            wanted = tuple(self.controls[test.id] for test in tests if test.id in self.controls)
            runs = [
                self.executor.test(self.suite, self.tree, repeat=seed, only=tuple(tests) if alone else ())
            ]
            if wanted:
                base = self.executor.snapshot.base
                runs.append(self.executor.test(self.suite, base, repeat=seed, only=wanted if alone else ()))
            reports = await asyncio.gather(*runs)
            tests = [test for test in tests if self._holds(test, reports[0], reports[-1])]
        return tests

    def _holds(self, test: RecordedTest, again: Report, before: Report) -> bool:
        now, control = counterpart(test, self.first, again), self.controls.get(test.id)
        earlier = control and (counterpart(control, self.base, before) or control)
        if again.passed(now or test) or (earlier and earlier.id in before.failures):
            self.wavered.add(test.id)
        return now is not None and now.outcome == "failed" and (not earlier or before.passed(earlier))


def counterpart(test: RecordedTest, origin: Report, other: Report) -> RecordedTest | None:
    """Return the same test in another run. One whose id changes is known by its place among its kind."""
    if test.id in other.by_id or not test.name:
        return other.by_id.get(test.id)
    function = (test.file, test.name)
    ours, theirs = origin.by_function.get(function, []), other.by_function.get(function, [])
    if not theirs:
        # A title that is computed leaves nothing to know the function by.
        ours, theirs = origin.by_file.get(test.file, []), other.by_file.get(test.file, [])
        if len(ours) != len(theirs):
            return None
    gone = [it.id for it in ours if it.id not in other.by_id]
    come = [it for it in theirs if it.id not in origin.by_id]
    return come[gone.index(test.id)] if test.id in gone and len(gone) == len(come) else None


async def fails_only_after_base(executor: Executor, suite: Suite, tree: Tree) -> bool:
    """Return whether a command that gives only an exit status passes on base and fails on this tree."""
    for repeat in range(_MOST_WHOLE_REPEATS):
        base, other = await asyncio.gather(
            *(executor.test(suite, t, repeat=repeat) for t in (executor.snapshot.base, tree))
        )
        # Base may have failing tests of its own, and still get through its suite.
        base_works = base.exit_code == 0 or (base.complete and base.passes and not other.complete)
        if not base_works or other.ending is not Ending.EXITED or other.exit_code == 0:
            return False
    return True


def on_base(snapshot: Snapshot, test: RecordedTest) -> RecordedTest:
    return moved_to(test, snapshot.base_path(test.file))


def moved_to(test: RecordedTest, file: str) -> RecordedTest:
    if file == test.file:
        return test
    return test.model_copy(update={"file": file, "id": test.id.replace(test.file, file, 1)})


def innermost(failures: list[RecordedTest]) -> list[RecordedTest]:
    """Return the failures without the tests that are listed only because a subtest of theirs is."""
    around = {
        test.id[: separator.start()]
        for test in failures
        for separator in re.finditer("/|::", test.id)
        if test.id[: separator.start()].endswith(f"::{test.name}")
    }
    return [test for test in failures if test.id not in around]


def by_file(tests: list[RecordedTest]) -> dict[str, list[RecordedTest]]:
    groups: dict[str, list[RecordedTest]] = {}
    for test in sorted(tests, key=lambda test: test.id):
        groups.setdefault(test.file, []).append(test)
    return groups


def by_cause(tests: list[RecordedTest]) -> list[list[RecordedTest]]:
    """Group failing tests by file, and the files that do not load by their error."""
    groups: dict[str, list[RecordedTest]] = {}
    for file, failures in by_file(tests).items():
        groups.setdefault(file if any(it.name for it in failures) else failures[0].message, []).extend(
            failures
        )
    return list(groups.values())


def _likeness(test: RecordedTest) -> str:
    """Return what stays the same of a failure when its test moves, or it prints a time or an address.

    A file that does not load has no name, so a new one that meets base's own load error is like the old ones.
    """
    return f"{test.name} {_VARIES.sub('', test.message)}"
