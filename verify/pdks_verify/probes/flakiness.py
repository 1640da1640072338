"""Find the tests that the change made flaky: steady on base, and failing on some runs of head."""

import re
from collections import Counter
from collections.abc import Sequence, Sized
from dataclasses import dataclass

from pdks_core.git.objects import Tree
from pdks_verify.execution.executor import Executor, Suite
from pdks_verify.probes.blame import can_narrow, counterpart, on_base
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.sandbox.job import Ending

_CHANCE = re.compile(
    r"\b(?:(?:frozen)?set\(|hash\(|[Rr]and(?:om)?\b|shuffle|uuid|Thread|thread::|\w*Pool(?:Executor)?\("
    r"|as_completed|listdir|scandir|iterdir|r?glob\(|readdir|Promise\.(?:race|any)|go func|select \{"
    r"|map\[|maps\.(?:Keys|Values)|Hash(?:Map|Set))|\{(?=[^:{}]* for )"
)
_MOST_TESTS = 50
_RUNS, _WHOLE_RUNS = 6, 3
_SECONDS = 30
_ENOUGH_FAILURES = 2
"""One failure can be the machine's."""
_BASE_RUNS = 24
"""A test that fails one run in six passes six in a row a third of the time, and this many once in eighty."""


@dataclass(frozen=True)
class Unsteady:
    """A test that fails on some runs of head, with the count."""

    test: RecordedTest
    failures: int
    runs: int


async def made_flaky(
    executor: Executor, suite: Suite, head: Report, flaky: list[RecordedTest]
) -> list[Unsteady]:
    """Run again the tests that came and went, and those that run a new source of chance, under new seeds."""
    if not any(executor.changed_lines.values()):
        return []
    tests = [*flaky, *_exposed_to_chance(executor, suite, head)]
    if not tests:
        return []
    seeds = range(1, 1 + (_RUNS if _run_alone(suite, head, tests) else _WHOLE_RUNS))
    failures = Counter(test.id for test in flaky)
    seen = await _outcomes(executor, suite, executor.snapshot.head, head, tests, seeds)
    failures.update(test for test, outcome in seen.elements() if outcome == "failed")
    if once := [test for test in tests if failures[test.id] == 1 and test not in flaky]:
        more = await _outcomes(
            executor, suite, executor.snapshot.head, head, once, range(seeds.stop, 2 * seeds.stop - 1)
        )
        failures.update(test for test, outcome in more.elements() if outcome == "failed")
        seen, seeds = seen + more, range(1, 2 * seeds.stop - 1)
    suspects = {
        on_base(executor.snapshot, test): test for test in tests if failures[test.id] >= _ENOUGH_FAILURES
    }
    base_seeds = range(1, 1 + _BASE_RUNS) if _run_alone(suite, head, suspects) else seeds
    before = await _outcomes_on_base(executor, suite, head, list(suspects), base_seeds)
    return [
        Unsteady(test, failures[test.id], 1 + seen[test.id, "failed"] + seen[test.id, "passed"])
        for earlier, test in suspects.items()
        # A new test that never passes alone depends on its neighbours, not on chance.
        if not before[earlier.id, "failed"] and (before[earlier.id, "passed"] or seen[test.id, "passed"])
    ]


def _run_alone(suite: Suite, head: Report, tests: Sized) -> bool:
    """Return whether these tests can run without the rest, and are few enough to repeat often."""
    return can_narrow(suite, head) and len(tests) <= 2 * _MOST_TESTS


def _exposed_to_chance(executor: Executor, suite: Suite, head: Report) -> list[RecordedTest]:
    if not any(_adds_chance(executor, path, lines.ran) for path, lines in (head.lines or {}).items()):
        return []
    if not (can_narrow(suite, head) and any(test.ran_change for test in head.tests)):
        return list(head.passes.values())
    # One run of each function comes before a second run of any.
    by_function = [
        [it for it in runs if it.ran_change and it.outcome == "passed"] for runs in head.by_function.values()
    ]
    ranked = sorted(
        ((rank, test) for runs in by_function for rank, test in enumerate(runs)), key=lambda it: it[0]
    )
    return [test for _, test in ranked[:_MOST_TESTS]]


def _adds_chance(executor: Executor, path: str, ran: frozenset[int]) -> bool:
    change, starts = executor.snapshot.change_at(path), executor.changed_lines.get(path, {})
    return any(
        set(_CHANCE.findall(text)).difference(_CHANCE.findall("\n".join(hunk.removed)))
        for hunk in (change.hunks if change else ())
        for line, text in zip(hunk.new_lines, hunk.added, strict=True)
        if starts.get(line) in ran
    )


async def _outcomes_on_base(
    executor: Executor, suite: Suite, head: Report, tests: Sequence[RecordedTest], seeds: range
) -> Counter[tuple[str, str]]:
    """Count the tests' outcomes on base, running each again only while it passes there."""
    seen = Counter[tuple[str, str]]()
    for seed in seeds:
        if not tests:
            break
        outcomes = await _outcomes(
            executor, suite, executor.snapshot.base, head, tests, range(seed, seed + 1)
        )
        seen += outcomes
        tests = [test for test in tests if outcomes[test.id, "passed"]]
    return seen


async def _outcomes(
    executor: Executor, suite: Suite, tree: Tree, origin: Report, tests: Sequence[RecordedTest], seeds: range
) -> Counter[tuple[str, str]]:
    """Count how often each test had each outcome. A suite too slow to repeat is given up at once."""
    only, seen = tuple(tests) if _run_alone(suite, origin, tests) else (), Counter[tuple[str, str]]()
    for seed in seeds:
        report = await executor.test(suite, tree, repeat=seed, only=only, seconds=_SECONDS)
        if report.ending is not Ending.EXITED:
            break
        seen.update((test.id, now.outcome) for test in tests if (now := counterpart(test, origin, report)))
    return seen
