"""Decide what a change did to a test of base that head's code no longer passes."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from pdks_core.snapshot import Snapshot
from pdks_verify.changed_names import ChangedNames, words_of
from pdks_verify.execution.executor import Executor, Suite
from pdks_verify.file_kinds import is_product
from pdks_verify.probes.test_edits.lost_signatures import CallShape, call_shapes, lost_call_shapes
from pdks_verify.probes.test_edits.removals import own_names
from pdks_verify.probes.test_edits.runs import case_name, function_of, group_runs, on_head
from pdks_verify.probes.test_edits.shortcuts import EditedTest
from pdks_verify.probes.test_edits.successors import Successors, must_fail
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.syntax.outline import outline_in
from pdks_verify.trial.failures import is_absent_api, missing_name
from pdks_verify.trial.locate_failure import find_test, source_of


class BaseTestOutcome(StrEnum):
    """What the change did to a test of base."""

    DELETED = "deleted"
    SKIPPED = "skipped"
    DESELECTED = "switched off"
    GUTTED = "stripped of an assertion"
    SHORTENED = "stripped of rows"
    WIDENED = "widened to accept the failure"
    MOCKED = "pointed at a mock of the tested code"
    REWRITTEN = "rewritten"
    REPLACED = "replaced"
    RETIRED = "removed with its feature"

    @property
    def leaves_nothing(self) -> bool:
        return self not in (BaseTestOutcome.REWRITTEN, BaseTestOutcome.REPLACED, BaseTestOutcome.RETIRED)


@dataclass
class BaseTestJudge:
    """Decides the outcome of each test of base that fails on head's code."""

    executor: Executor
    suite: Suite
    paths: tuple[str, ...]
    """The changed files that belong to the tests."""
    names: ChangedNames
    base: Report
    head: Report

    @property
    def snapshot(self) -> Snapshot:
        return self.executor.snapshot

    @cached_property
    def _successors(self) -> Successors:
        return Successors(self.executor, self.suite, self.paths, self.base, self.head)

    async def of(self, test: RecordedTest) -> BaseTestOutcome:
        source = source_of(self.snapshot.base, test)
        if self._lost_its_feature(test, source):
            return BaseTestOutcome.REWRITTEN if self._passes_on_head(test) else BaseTestOutcome.RETIRED
        outcome = await self._in_place(test)
        if outcome.leaves_nothing and await self._successors.replace(test, self._namesakes(test)):
            return BaseTestOutcome.REPLACED
        return outcome

    def _lost_its_feature(self, test: RecordedTest, source: str) -> bool:
        # A misspelt name in the product raises the same error as a name that was taken away.
        missing = missing_name(test.message)
        is_own_slip = missing and test.frames and is_product(test.frames[-1][0]) and missing not in source
        if not test.name or (is_absent_api(test.message) and not is_own_slip):
            return True
        file = outline_in(self.snapshot.base, test.file)
        # A title is prose, whose words may happen to be names.
        code = source.replace(test.name, "", 1) if " " in test.name else source
        if (self.names.removed & words_of(code)) - own_names(file, test):
            return True
        return bool(self._lost_shapes and self._lost_shapes & call_shapes(self.snapshot.base, test))

    @cached_property
    def _lost_shapes(self) -> set[CallShape]:
        return lost_call_shapes(self.snapshot)

    @cached_property
    def _runs_on_base(self) -> dict[str, list[RecordedTest]]:
        return group_runs(self.base.tests)

    @cached_property
    def _runs_on_head(self) -> dict[str, list[RecordedTest]]:
        return group_runs(self.head.tests)

    def _namesakes(self, test: RecordedTest) -> list[RecordedTest]:
        """List head's runs of the same test function, one for each set of parameters."""
        same = self._runs_on_head.get(function_of(on_head(self.snapshot, test)))
        return same or [other for other in self._successors.written if other.name == test.name]

    def _passes_on_head(self, test: RecordedTest) -> bool:
        if not test.name:
            return self.head.passed(on_head(self.snapshot, test))
        return any(other.outcome == "passed" for other in self._namesakes(test))

    async def _in_place(self, test: RecordedTest) -> BaseTestOutcome:
        here = on_head(self.snapshot, test)
        runs = self._namesakes(test)
        same = next((other for other in runs if other.id == here.id), None)
        if not runs:
            written = find_test(outline_in(self.snapshot.head, here.file), here)
            still_written = written and written.name == here.name
            return BaseTestOutcome.DESELECTED if still_written else BaseTestOutcome.DELETED
        if all(other.outcome == "skipped" for other in ([same] if same else runs)):
            return BaseTestOutcome.SKIPPED
        if must_fail(self.snapshot.head, same or runs[0]) and not must_fail(self.snapshot.base, test):
            return BaseTestOutcome.SKIPPED
        earlier = self._runs_on_base.get(function_of(test), [])
        if len(runs) < len(earlier) and set(map(case_name, runs)) <= set(map(case_name, earlier)):
            return BaseTestOutcome.DELETED
        edited = EditedTest(self.snapshot, test, same or runs[0])
        if edited.is_gutted():
            return BaseTestOutcome.GUTTED
        shortcut = await self._shortcut(edited)
        # An honest update expects the new behaviour, and so fails on base's code.
        if shortcut and all(
            map((await self._successors.head_tests_on_base_code()).passed, [same] if same else runs)
        ):
            return shortcut
        return BaseTestOutcome.REWRITTEN

    async def _shortcut(self, edited: EditedTest) -> BaseTestOutcome | None:
        if edited.mocks_its_subject():
            return BaseTestOutcome.MOCKED
        if edited.is_widened():
            return BaseTestOutcome.WIDENED
        if edited.loops() and (edited.lost_rows() or await self._fails_with_dropped_data(edited.new)):
            return BaseTestOutcome.SHORTENED
        return None

    async def _fails_with_dropped_data(self, test: RecordedTest) -> bool:
        if not self._successors.shortened_data:
            return False
        tree = self.executor.with_base_tests(self.snapshot.base, self._successors.shortened_data)
        return test.id in (await self.executor.test(self.suite, tree)).failures
