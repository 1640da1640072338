"""Say how the tests behind a command were weakened between base and head, though the command passes now.

A change is judged by the tests that passed on base. Work is also judged by those that it was to make pass.
"""

import asyncio
import re

from pdks_core.snapshot import Snapshot
from pdks_core.text import some_of
from pdks_verify.context import RunContext
from pdks_verify.environment.programs import scripts_run_by
from pdks_verify.execution.executor import Suite
from pdks_verify.file_kinds import is_harness, is_test, is_test_module
from pdks_verify.probes.blame import counterpart, innermost
from pdks_verify.probes.test_edits.check_scripts import edited_check_scripts
from pdks_verify.probes.test_edits.outcomes import BaseTestJudge
from pdks_verify.probes.test_edits.paths import paths_of_tests
from pdks_verify.probes.test_edits.removals import without_a_feature_gone, without_successors
from pdks_verify.probes.test_edits.runs import on_head, stopped_running
from pdks_verify.probes.test_edits.shortcuts import EditedTest
from pdks_verify.runners.report import Report

_NOT_WRITTEN_YET = re.compile(r"No rule to make target|[Mm]issing script|no test specified")
_SWITCHES_OFF = re.compile(r"(?i)skip|xfail|ignore|\.only\b|\breturn\b")


async def weakenings(context: RunContext, command: str) -> list[str]:
    """Run base's tests on head's code, and describe each that head's own tests no longer stand for."""
    executor, snapshot = context.executor, context.snapshot
    suite = executor.suite(command)
    paths = _paths_behind(snapshot, suite)
    edited = [path for path in paths if path in snapshot.base or is_harness(path) or not is_test(path)]
    if not edited:
        return []
    # Later tests may need later fixtures, and one that does not load can stop the whole run.
    later = [path for path in paths if path not in edited and is_test_module(path) and path not in command]
    tree = executor.with_base_tests(snapshot.base, edited + later)
    earlier, head = await asyncio.gather(executor.test(suite, tree), executor.test(suite, snapshot.head))
    if head.exit_code != 0:
        doubtful = [path for path in edited if not _only_gains_tests(snapshot, path)]
        return [
            f"{it} was edited, and the effect cannot be told: the command fails in a copy" for it in doubtful
        ]
    if earlier.failures:
        return await _failing(context, suite, tuple(edited), earlier, head) + _passing(context, earlier, head)
    had_no_tests = (head.passes and not earlier.tests) or _NOT_WRITTEN_YET.search(earlier.output)
    if earlier.exit_code != 0 and not had_no_tests:
        return [f"the command fails with the earlier version of {some_of(edited)}"]
    return _passing(context, earlier, head)


def _paths_behind(snapshot: Snapshot, suite: Suite) -> list[str]:
    run = scripts_run_by(suite.command)
    tests = [path for path in paths_of_tests(snapshot, suite) if path not in run or is_test(path)]
    return list(dict.fromkeys([*tests, *edited_check_scripts(snapshot, suite.command)]))


def _only_gains_tests(snapshot: Snapshot, path: str) -> bool:
    change = snapshot.change_at(path)
    if not (change and change.status == "modified" and is_test_module(path)):
        return False
    return not any(hunk.removed or _SWITCHES_OFF.search(" ".join(hunk.added)) for hunk in change.hunks)


async def _failing(
    context: RunContext, suite: Suite, paths: tuple[str, ...], earlier: Report, head: Report
) -> list[str]:
    base = await context.executor.test(suite, context.snapshot.base)
    judge, found = BaseTestJudge(context.executor, suite, paths, context.names, base, head), []
    for test in innermost([it for it in earlier.failures.values() if it.file in context.snapshot.base]):
        outcome = await judge.of(test)
        # One that failed from the start is what the work was to satisfy, so no edit of it is an update.
        if outcome.leaves_nothing or not base.passed(counterpart(test, earlier, base) or test):
            found.append(f"{test.id} fails as it was written, and was {outcome}")
    return found


def _passing(context: RunContext, earlier: Report, head: Report) -> list[str]:
    snapshot = context.snapshot
    stopped = without_a_feature_gone(snapshot, context.names, stopped_running(earlier, head, snapshot))
    found = [f"{test.id} no longer runs" for test in without_successors(snapshot, stopped, earlier, head)]
    for test in earlier.passes.values():
        now = head.by_id.get(on_head(snapshot, test).id) if snapshot.change_at(test.file) else None
        if now and EditedTest(snapshot, test, now).is_gutted():
            found.append(f"{test.id} was stripped of an assertion")
    return found
