"""Decide which failures cannot be held for or against the change, and so leave a gap."""

import asyncio
import re
from collections.abc import Iterator

from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line, some_of
from pdks_verify.execution.executor import Executor, Suite
from pdks_verify.file_kinds import is_product, is_test, is_tooling
from pdks_verify.languages.javascript.builds import missing_build
from pdks_verify.languages.javascript.packages import manifest_in, scripts
from pdks_verify.languages.javascript.scripts import LINT_SCRIPT
from pdks_verify.probes.blame import Blame, can_narrow, counterpart
from pdks_verify.runners.layout import starting_folder
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.sandbox.shell import words
from pdks_verify.syntax.outline import names_in
from pdks_verify.trial.sandbox_causes import hidden_variables, needs_variable, sandbox_cause

_MOST_FILES_RERUN = 5
_LEAVE_OUT = "fix it on the base branch, or mark it as skipped or expected to fail"
_RUNS_TESTS = re.compile(r"\b(py\.?test|unittest|jest|vitest|mocha|test)\b")
_NPM_TEST = re.compile(r"\b(?:npm|pnpm|yarn) (?:run )?test(?![\w:-])")


async def sandbox_causes(
    executor: Executor, suite: Suite, head: Report, tests: list[RecordedTest]
) -> dict[str, str]:
    """Return, by test, what the sandbox did to cause a failure that base does not have."""
    causes = _causes(executor.snapshot, tests)
    unexplained = [test for test in tests if test.id not in causes]
    names = sorted(_variables_newly_read(executor)) if unexplained else []
    if not names:
        return causes
    # Code that gets None for a variable fails without naming it. Any value at all moves such a failure.
    given = Suite(f"export {' '.join(f'{name}=1' for name in names)}\n{suite.command}", suite.runner)
    again = await executor.test(
        given, executor.snapshot.head, only=tuple(unexplained) if can_narrow(suite, head) else ()
    )
    for test in unexplained:
        now = counterpart(test, head, again)
        if now is None or now.message != test.message:
            causes[test.id] = needs_variable(some_of(names))
    return causes


async def unexcused(executor: Executor, suite: Suite, head: Report, blame: Blame) -> list[str]:
    """Return why the failures that are not blamed could hide this change, as clauses about the check.

    Only the same failure is excused, where the sandbox is not its cause and it loads no changed code.
    """
    snapshot = executor.snapshot
    changes_product = any(is_product(it.path) and not is_tooling(it.path) for it in snapshot.changes)
    concerned = [
        test
        for test in (*blame.old, *blame.different, *blame.unknown, *blame.unconfirmed)
        if changes_product or _is_edited(snapshot, test, head)
    ]
    causes = _causes(snapshot, concerned)
    rest = {test for test in concerned if test.id not in causes}
    same = [test for test in blame.old if test in rest and test.name]
    loads = await _that_load_the_change(executor, suite, head, same)
    reasons = {
        "later runs did not report, so the failure is not confirmed": blame.unconfirmed,
        "does not get that far on base, so the cause cannot be told": blame.unknown,
        "fails on base for another reason, so the change may be the cause": blame.different,
        "does not load on base either; fix that, or leave it out in verify.checks": [
            test for test in blame.old if not test.name
        ],
        f"fails on base too, and loads changed code, so it could hide a fault; {_LEAVE_OUT}": loads,
    }
    problems = list(cannot_judge(causes))
    for reason, tests in reasons.items():
        if left := [test for test in tests if test in rest]:
            named = some_of([test.id for test in left])
            problems.append(f"fails in {named} ({one_line(left[0].message, 120)}), which {reason}")
    return problems + await _unfinished_chain(executor, suite, head, blame)


async def _unfinished_chain(executor: Executor, suite: Suite, head: Report, blame: Blame) -> list[str]:
    excused = [*blame.old, *blame.flaky]
    if blame.new or not excused or head.exit_code == 0 or not _may_stop_short(executor.snapshot, suite):
        return []
    if not blame.old and (await executor.test(suite, executor.snapshot.head, repeat=1)).exit_code == 0:
        return []
    return [
        f"stops at the failure of {excused[0].id}, so what follows it may never run; "
        "give each command a check of its own in verify.checks"
    ]


def cannot_judge(causes: dict[str, str]) -> Iterator[str]:
    for cause in dict.fromkeys(causes.values()):
        yield f"cannot judge {some_of([test for test in causes if causes[test] == cause])}: {cause}"


async def _that_load_the_change(
    executor: Executor, suite: Suite, head: Report, tests: list[RecordedTest]
) -> list[RecordedTest]:
    """Return those whose files load changed code, or cannot be shown not to."""
    changed = {
        path
        for path, lines in executor.changed_lines.items()
        if lines and path.endswith(suite.runner.suffixes)
    }
    if not (tests and changed) or (head.lines is not None and changed.isdisjoint(head.lines)):
        return []
    tree, files = executor.snapshot.head, sorted({test.file for test in tests})

    async def loads(file: str) -> bool:
        own = tuple(test for test in tests if test.file == file)
        if can_narrow(suite, head):
            report = await executor.test(suite, tree, only=own, measured=True)
        else:
            alone = Suite(suite.runner.proof_command(file, tree), suite.runner)
            report = await executor.test(alone, tree, measured=True)
        return report.lines is None or not report.complete or not changed.isdisjoint(report.lines)

    if head.lines is None or len(files) > _MOST_FILES_RERUN or not all(file in tree for file in files):
        return tests
    loading = dict(zip(files, await asyncio.gather(*map(loads, files)), strict=True))
    return [test for test in tests if loading[test.file]]


def outside_cause(snapshot: Snapshot, message: str) -> str | None:
    """Return what the machine or a lack of set-up did to cause a failure, with the remedy."""
    return missing_build(snapshot.head, message) or sandbox_cause(snapshot, message, declared_only=True)


def _causes(snapshot: Snapshot, tests: list[RecordedTest]) -> dict[str, str]:
    by_message = {message: outside_cause(snapshot, message) for message in {test.message for test in tests}}
    return {test.id: cause for test in tests if (cause := by_message[test.message])}


def _is_edited(snapshot: Snapshot, test: RecordedTest, head: Report) -> bool:
    """Say whether the change edited the test's file, or a helper or data file that any test may use."""
    test_files = {it.file for it in head.tests}
    edited = (it.path for it in snapshot.changes if it.new_path and is_test(it.path))
    return any(path == test.file or path not in test_files for path in edited)


def _variables_newly_read(executor: Executor) -> set[str]:
    hunks = [
        hunk
        for change in executor.snapshot.changes
        if change.path in executor.changed_lines or is_test(change.path)
        for hunk in change.hunks
    ]
    added = names_in(" ".join(line for hunk in hunks for line in hunk.added))
    removed = names_in(" ".join(line for hunk in hunks for line in hunk.removed))
    return ((added - removed) & hidden_variables(executor.snapshot)) - executor.settings.env.keys()


def _may_stop_short(snapshot: Snapshot, suite: Suite) -> bool:
    """Say whether a failing test keeps later commands from running. Of a script or make we cannot know."""
    if not suite.runner.recognises(suite.command):
        return True
    own = scripts(manifest_in(starting_folder(suite.command), snapshot.head))
    expanded = " && ".join(own[name] for name in ("test", "posttest") if name in own)
    chain = " ".join(words(_NPM_TEST.sub(lambda found: expanded or found[0], suite.command))).split(" && ")
    earlier = (LINT_SCRIPT.sub("", command) for command in chain[:-1] if not command.startswith("cd "))
    return any(map(_RUNS_TESTS.search, earlier))
