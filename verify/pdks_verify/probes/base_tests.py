"""Probe: run base's tests against head's code, to see what a green suite stopped asking."""

import asyncio

from pdks_core.git.objects import Tree
from pdks_core.text import one_line, some_of
from pdks_verify.cases import Case, Showing, Trial
from pdks_verify.claims import Claim
from pdks_verify.environment.programs import program_words, scripts_run_by
from pdks_verify.file_kinds import is_harness, is_test
from pdks_verify.inquiry import Inquiry
from pdks_verify.lab import Lab
from pdks_verify.probes.blame import blame_failures, by_file, fails_only_after_base, innermost, on_base
from pdks_verify.probes.checks import command_case
from pdks_verify.probes.fate import Fate, Fates
from pdks_verify.probes.selection import Check, project_checks
from pdks_verify.probes.suspects import edits_run_by, line_of, place_of, source_of
from pdks_verify.runners.report import Report, Result
from pdks_verify.sandbox.job import Ending
from pdks_verify.trial.bench import trouble
from pdks_verify.trial.failures import sandbox_cause
from pdks_verify.trial.places import place_at
from pdks_verify.trial.reach import product_edits
from pdks_verify.verdict import Proof

NAME = "base-tests"
_MOST_GROUPS_TRACED = 5


async def probe(inquiry: Inquiry) -> list[Case]:
    checks = inquiry.shard.turns(project_checks(inquiry.lab))
    found = await asyncio.gather(*(_run(inquiry, check) for check in checks))
    return [case for cases in found for case in cases]


async def _run(inquiry: Inquiry, check: Check) -> list[Case]:
    lab, snapshot = inquiry.lab, inquiry.snapshot
    paths = _test_side(lab, check)
    only_added_tests = all(
        path not in snapshot.base and is_test(path) and not is_harness(path) for path in paths
    )
    if only_added_tests or not snapshot.base_commit:
        return []
    tree = lab.with_base_tests(snapshot.base, paths)
    if tree.id == snapshot.base.id:
        return []
    with inquiry.progress.working("Running base's tests against head's code"):
        report, head = await asyncio.gather(lab.test(check.suite, tree), lab.test_head(check.suite))
        if report.exit_code == 0 or (head.ending is not Ending.EXITED):
            return []
        if not report.failures:
            return await _whole_check(inquiry, check, tree, paths, report, head)
        seen_on_head = {on_base(snapshot, test).id for test in head.failures.values()}
        failures = [test for test in innermost(list(report.failures.values())) if test.id not in seen_on_head]
        by_fate = await _confirmed_fates(inquiry, check, tree, paths, failures) if failures else {}
        groups = [(fate, tests) for fate in Fate for tests in by_file(by_fate.get(fate, [])).values()]
        return await asyncio.gather(
            *(
                _case(inquiry, check, tree, paths, fate, tests, trace=number < _MOST_GROUPS_TRACED)
                for number, (fate, tests) in enumerate(groups)
            )
        )


async def _confirmed_fates(
    inquiry: Inquiry, check: Check, tree: Tree, paths: tuple[str, ...], failures: list[Result]
) -> dict[Fate, list[Result]]:
    lab, snapshot = inquiry.lab, inquiry.snapshot
    base, head = await lab.test(check.suite, snapshot.base), await lab.test_head(check.suite)
    reverse = snapshot.base.with_entries(
        {path: snapshot.head.entries.get(path) for path in paths if is_test(path)}
    )
    fates = Fates(snapshot, inquiry.names, base, head, lambda: lab.test(check.suite, reverse))
    lost = {}
    for test in filter(base.passed, failures):
        if cause := sandbox_cause(snapshot, test.message, declared_only=True):
            inquiry.gaps.add(f"Base's {test.file} cannot be judged on head's code: {cause}.")
        else:
            lost[test] = await fates.of(test)
    # What would block is repeated until chance is ruled out; for a question, once more is enough.
    grave = [test for test, fate in lost.items() if fate.leaves_nothing]
    deliberate = [test for test, fate in lost.items() if not fate.leaves_nothing]
    confirmed = (await blame_failures(lab, check.suite, tree, grave)).new
    confirmed += (await blame_failures(lab, check.suite, tree, deliberate, repeats=1)).new
    by_fate: dict[Fate, list[Result]] = {}
    for test in confirmed:
        by_fate.setdefault(lost[test], []).append(test)
    return by_fate


def _test_side(lab: Lab, check: Check) -> tuple[str, ...]:
    """The changed paths that hold tests, or decide which tests run."""
    snapshot, runner, command = lab.snapshot, check.suite.runner, check.suite.command
    scripts = scripts_run_by(command) + (["Makefile"] if "make" in program_words(command) else [])

    def decides_tests(path: str) -> bool:
        if is_test(path) or (path in scripts and path in snapshot.base):
            return True
        before, after = snapshot.base.text(path), snapshot.head.text(path)
        if after is None:
            return False
        if runner.test_settings(path, before or "") != runner.test_settings(path, after):
            return True
        return before is not None and runner.with_base_tests(path, before, after) is not None

    return tuple(path for change in snapshot.changes for path in change.paths if decides_tests(path))


async def _whole_check(
    inquiry: Inquiry, check: Check, tree: Tree, paths: tuple[str, ...], report: Report, head: Report
) -> list[Case]:
    if report.ending is not Ending.EXITED:
        (inquiry.notes if check.is_optional else inquiry.gaps).add(
            f"With base's tests on head's code, `{check.suite.command}` {trouble(report)}."
        )
        return []
    if head.exit_code != 0 or not await fails_only_after_base(inquiry.lab, check.suite, tree):
        return []
    only_the_script = set(paths) <= set(scripts_run_by(check.suite.command))
    caveat = "" if only_the_script else "the change edited the tests, and no per-test report says how"
    return [command_case(inquiry, check, report, NAME, paths, caveat)]


async def _case(
    inquiry: Inquiry,
    check: Check,
    tree: Tree,
    paths: tuple[str, ...],
    fate: Fate,
    tests: list[Result],
    *,
    trace: bool,
) -> Case:
    snapshot, first = inquiry.snapshot, tests[0]
    edits = (
        await edits_run_by(inquiry.lab, check.suite, tree, first) if trace and product_edits(snapshot) else []
    )
    at_test = place_at(snapshot, first.file, line_of(snapshot.base, first), "base")
    place = place_of(snapshot, (NAME, check.id, first.file, fate), tests, edits, at_test)
    if len(tests) == 1:
        title = f"{first.id} was {fate}, and head {'fails' if first.name else 'cannot load'} base's version"
    else:
        names = some_of(list(dict.fromkeys(test.name or test.id for test in tests)))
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
    oracle = f"a test of base, {fate} with nothing in its place" if fate.leaves_nothing else ""
    caveat = "" if fate.leaves_nothing else f"the test was {fate}, which looks deliberate"
    trial = Trial(Showing.DIFFERENCE, "it passes on base and fails on head", proof, oracle, caveat)
    severity = "high" if fate.leaves_nothing else "low"
    claim = Claim.model_validate(
        {"title": one_line(title, 300), "path": place.path or ".", "line": place.line, "severity": severity}
    )
    return Case(claim, NAME, place, trial, yields_to="intent")
