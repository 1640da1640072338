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
_VARIES = re.compile(
    r"0x[0-9a-f]+|[0-9a-f]{8}(-?[0-9a-f]{4,})*|/tmp/\S+|\d+([.:-]\d+){2,}|:\d+|[\d.]+ ?m?s\b"
)


@dataclass
class Blame:
    new: list[Result] = field(default_factory=list)
    old: list[Result] = field(default_factory=list)
    """They fail on base in the same way."""
    different: list[Result] = field(default_factory=list)
    """They fail on base too, for another reason."""
    flaky: list[Result] = field(default_factory=list)
    unknown: list[Result] = field(default_factory=list)
    """Base has their file but did not get as far as running them."""


async def blame_failures(
    lab: Lab, suite: Suite, tree: Tree, failures: list[Result], repeats: int = _REPEATS
) -> Blame:
    """Sort the failures of the first run of `suite` on `tree`, running them again on both sides."""
    snapshot, blame = lab.snapshot, Blame()
    if not failures:
        return blame
    first = await (lab.test_head(suite) if tree.id == snapshot.head.id else lab.test(suite, tree))
    base = await lab.test(suite, snapshot.base) if snapshot.base_commit else Report(complete=True)
    failed_before = set(map(_likeness, base.failures.values()))
    suspects, controls = [], {}
    for test in failures:
        earlier = on_base(snapshot, test)
        earlier = counterpart(earlier, first, base) or earlier
        if base.passed(earlier):
            suspects.append(test)
            controls[test.id] = earlier
        elif _likeness(test) in failed_before or _likeness(earlier, test.message) in failed_before:
            blame.old.append(test)
        elif earlier.id in base.failures:
            blame.different.append(test)
        elif earlier.file in base.failures or (not base.complete and earlier.file in snapshot.base):
            blame.unknown.append(test)
        else:
            suspects.append(test)

    def is_blamed(test: Result, again: Report, before: Report) -> bool:
        now, control = counterpart(test, first, again), controls.get(test.id)
        holds = control is None or before.passed(counterpart(control, base, before) or control)
        return now is not None and now.outcome == "failed" and holds

    async def steady(tests: list[Result], rounds: range, *, alone: bool) -> list[Result]:
        for repeat in rounds:
            if not tests:
                break
            wanted = tuple(controls[test.id] for test in tests if test.id in controls)
            runs = [lab.test(suite, tree, repeat=repeat, only=tuple(tests) if alone else ())]
            if wanted:
                runs.append(lab.test(suite, snapshot.base, repeat=repeat, only=wanted if alone else ()))
            reports = await asyncio.gather(*runs)
            tests = [test for test in tests if is_blamed(test, reports[0], reports[-1])]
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


def counterpart(test: Result, origin: Report, other: Report) -> Result | None:
    """Return the same test in another run. One whose id changes is known by its place among its kind."""
    if test.id in other.by_id or not test.name:
        return other.by_id.get(test.id)
    kind = (test.file, test.name)
    ours = [it.id for it in origin.by_function.get(kind, ()) if it.id not in other.by_id]
    theirs = [it for it in other.by_function.get(kind, ()) if it.id not in origin.by_id]
    return theirs[ours.index(test.id)] if test.id in ours and len(ours) == len(theirs) else None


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


def _likeness(test: Result, message: str | None = None) -> str:
    """Return what stays the same of a failure when its test moves, or it prints a time or an address."""
    return f"{test.name or test.file} {_VARIES.sub('', test.message if message is None else message)}"
