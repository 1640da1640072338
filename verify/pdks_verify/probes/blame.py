"""Tell the failures that a change caused from those that were there before, or come and go."""

import asyncio
import re
from dataclasses import dataclass, field

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_verify.lab import Lab, Suite
from pdks_verify.runners.report import Report, Result
from pdks_verify.sandbox.job import Ending

_REPEATS = 4
_MOST_WHOLE_REPEATS = 3


@dataclass
class Blame:
    new: list[Result] = field(default_factory=list)
    old: list[Result] = field(default_factory=list)
    flaky: list[Result] = field(default_factory=list)
    unknown: list[Result] = field(default_factory=list)
    """Base has their file but did not get as far as running them."""


async def blame_failures(
    lab: Lab, suite: Suite, tree: Tree, failures: list[Result], repeats: int = _REPEATS
) -> Blame:
    """`failures` are from one run of `suite` on `tree`."""
    snapshot, blame = lab.snapshot, Blame()
    base = await lab.test(suite, snapshot.base) if snapshot.base_commit else Report(complete=True)
    failed_before = {*base.failures, *map(_likeness, base.failures.values())}
    ran_before = {test.id for test in base.tests}
    suspects, controls = [], {}
    for test in failures:
        earlier = on_base(snapshot, test)
        if (earlier.id in ran_before or not earlier.name) and base.passed(earlier):
            suspects.append(test)
            controls[test.id] = earlier
        elif {earlier.id, earlier.file, _likeness(test)} & failed_before:
            blame.old.append(test)
        elif not base.complete and earlier.file in snapshot.base:
            blame.unknown.append(test)
        else:
            suspects.append(test)

    async def steady(tests: list[Result], rounds: range, *, alone: bool) -> list[Result]:
        for repeat in rounds if tests else ():
            wanted = tuple(controls[test.id] for test in tests if test.id in controls)
            runs = [lab.test(suite, tree, repeat=repeat, only=tuple(tests) if alone else ())]
            if wanted:
                runs.append(lab.test(suite, snapshot.base, repeat=repeat, only=wanted if alone else ()))
            again, *before = await asyncio.gather(*runs)
            failing, passing = again.failures, before[0].passes if before else {}
            tests = [
                test
                for test in tests
                if test.id in failing
                and (not (it := controls.get(test.id)) or it.id in passing or before[0].passed(it))
            ]
            if not tests:
                break
        return tests

    # A test that behaves otherwise alone depends on its neighbours or on chance. The whole suite tells.
    isolable = await steady(suspects, range(1, 2), alone=True) if suite.runner.selects else []
    alone = {test.id for test in isolable}
    blame.new = await steady(isolable, range(2, repeats + 1), alone=True)
    blame.new += await steady(
        [t for t in suspects if t.id not in alone],
        range(1, min(repeats, _MOST_WHOLE_REPEATS) + 1),
        alone=False,
    )
    confirmed = {test.id for test in blame.new}
    blame.flaky = [test for test in suspects if test.id not in confirmed]
    return blame


async def fails_only_after_base(lab: Lab, suite: Suite, tree: Tree) -> bool:
    """For a command with nothing but an exit status to show."""
    for repeat in range(_MOST_WHOLE_REPEATS):
        base, other = await asyncio.gather(
            *(lab.test(suite, t, repeat=repeat) for t in (lab.snapshot.base, tree))
        )
        # Base may have failing tests of its own, and still get through its suite.
        base_works = base.exit_code == 0 or (base.complete and base.passes and not other.complete)
        if not base_works or other.ending is not Ending.EXITED or other.exit_code == 0:
            return False
    return True


def on_base(snapshot: Snapshot, test: Result) -> Result:
    return moved_to(test, snapshot.base_path(test.file))


def moved_to(test: Result, file: str) -> Result:
    if file == test.file:
        return test
    return test.model_copy(update={"file": file, "id": test.id.replace(test.file, file, 1)})


def innermost(failures: list[Result]) -> list[Result]:
    """Without the tests that are listed only because a subtest of theirs is."""
    around = {
        test.id[: separator.start()]
        for test in failures
        for separator in re.finditer("/|::", test.id)
        if test.id[: separator.start()].endswith(f"::{test.name}")
    }
    return [test for test in failures if test.id not in around]


def by_file(tests: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for test in sorted(tests, key=lambda test: test.id):
        groups.setdefault(test.file, []).append(test)
    return groups


def _likeness(test: Result) -> str:
    """Knows an old failure again after its test has moved, or where its id holds an address."""
    return f"{test.name or test.file} {re.sub(r'0x[0-9a-f]+', '', test.message)}"
