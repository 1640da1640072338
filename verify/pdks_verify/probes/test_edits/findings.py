"""Word the findings of the `base-tests` probe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pdks_core.digest import digest
from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_core.text import counted, one_line, some_of
from pdks_verify.cases import Case, Trial, TrialOutcome
from pdks_verify.claims import Claim
from pdks_verify.context import RunContext
from pdks_verify.execution.checks import Check
from pdks_verify.probes.blame import by_file
from pdks_verify.probes.test_edits.outcomes import BaseTestOutcome
from pdks_verify.runners.report import RecordedTest
from pdks_verify.trial.locate_failure import edits_run_by, line_of, place_of, source_of
from pdks_verify.trial.places import place_at
from pdks_verify.trial.related_edits import product_edits
from pdks_verify.verdict import Proof

NAME = "base-tests"
_RANK_OF_REMOVALS = 55
_WAY_OUT = (
    "Fix the code and restore the test. If the new behaviour is meant, test it, "
    "or name it in a `Behaviour-Change:` trailer of the commit message."
)


@dataclass(frozen=True)
class Loss:
    """Tests that fail on head's code in one file, or for one load error, and have the same outcome."""

    tests: list[RecordedTest]
    outcome: BaseTestOutcome
    excuse: str


async def failure_case(
    context: RunContext, check: Check, tree: Tree, paths: tuple[str, ...], loss: Loss, *, trace: bool
) -> Case:
    snapshot, tests, outcome, first = context.snapshot, loss.tests, loss.outcome, loss.tests[0]
    edits = (
        await edits_run_by(context.executor, check.suite, tree, first)
        if trace and product_edits(snapshot)
        else []
    )
    at_test = place_at(snapshot, first.file, line_of(snapshot.base, first), "base")
    identity = (NAME, check.id, first.file, outcome, *filter(None, [loss.excuse]))
    place = place_of(snapshot, identity, tests, edits, at_test)
    if len(tests) == 1:
        title = (
            f"{first.id} was {outcome}, and head {'fails' if first.name else 'cannot load'} base's version"
        )
    elif len(files := list(by_file(tests))) > 1:
        title = f"Head cannot load base's version of {len(files)} test files: {some_of(files)}"
    else:
        names = some_of(list(dict.fromkeys(test.name or test.id for test in tests)))
        fate = outcome.replace(" its ", " their ")
        title = f"{len(tests)} tests in {first.file} were {fate}, and head fails base's versions: {names}"
    proof = Proof(
        kind="check",
        path=first.file,
        content=source_of(snapshot.base, first),
        command=check.suite.command,
        tests=tuple(test.id for test in tests),
        from_base=paths,
        base="passed",
        head="failed",
        failure=first.message,
    )
    oracle = f"a test of base, {outcome} with nothing in its place" if outcome.leaves_nothing else ""
    caveat = loss.excuse if outcome.leaves_nothing else f"the test was {outcome}, which looks deliberate"
    trial = Trial(TrialOutcome.DIFFERENCE, "it passes on base and fails on head", proof, oracle, caveat)
    claim = Claim(
        title=one_line(title, 300),
        path=place.path or ".",
        line=place.line,
        severity="high" if trial.can_block else "low",
        explanation=_WAY_OUT if trial.can_block else "",
    )
    return Case(claim, NAME, place, trial, yields_to="intent")


def removal_case(snapshot: Snapshot, check: Check, tests: Sequence[RecordedTest], reason: str) -> Case:
    ids, first = sorted(test.id for test in tests), min(tests, key=lambda test: test.id)
    place = place_at(snapshot, first.file, line_of(snapshot.base, first), "base")
    place = replace(place, anchor=digest(NAME, check.id, "stopped running", reason), code_hash=digest(ids))
    title = (
        f"{counted(len(ids), 'test')} of base no longer {'runs' if len(ids) == 1 else 'run'}: {some_of(ids)}"
    )
    claim = Claim(title=one_line(title, 300), path=place.path or ".", line=place.line, severity="low")
    return Case(
        claim, NAME, place, Trial(TrialOutcome.UNTRIED, reason), yields_to="nothing", rank=_RANK_OF_REMOVALS
    )
