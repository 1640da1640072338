"""Tell whether the tests that a change wrote take the place of one that it removed."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from pdks_core.git.objects import Tree
from pdks_core.languages import grammar_of
from pdks_core.snapshot import Snapshot
from pdks_verify.execution.executor import Executor, Suite
from pdks_verify.probes.test_edits.paths import with_tests_from
from pdks_verify.probes.test_edits.runs import function_of, group_runs
from pdks_verify.probes.test_edits.shortcuts import only_loses_words
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.syntax.outline import names_in
from pdks_verify.trial.failures import is_absent_api
from pdks_verify.trial.locate_failure import edits_run_by, product_names, source_of

_EXPECTED_TO_FAIL = re.compile(r"\b(test|it)(\.\w+)*\.(failing|fails)\b")
_MOST_TRACED = 3


@dataclass
class Successors:
    """The tests that the change wrote, as candidates to replace a removed one."""

    executor: Executor
    suite: Suite
    paths: tuple[str, ...]
    """The changed files that belong to the tests."""
    base: Report
    head: Report
    _replaced: dict[str, bool] = field(default_factory=dict)

    @property
    def snapshot(self) -> Snapshot:
        return self.executor.snapshot

    @cached_property
    def shortened_data(self) -> list[str]:
        base, head = self.snapshot.base, self.snapshot.head
        data = (path for path in self.paths if not grammar_of(path) and self.snapshot.head_path(path) == path)
        return [path for path in data if only_loses_words(base.text(path) or "", head.text(path) or "")]

    async def head_tests_on_base_code(self) -> Report:
        return await self.executor.test(self.suite, self._reverse_tree)

    @cached_property
    def _reverse_tree(self) -> Tree:
        return with_tests_from(self.snapshot.head, self.snapshot.base, self.paths, self.suite)

    @cached_property
    def written(self) -> list[RecordedTest]:
        """Return the tests that ran on head and whose text, or whose parameters, base did not have."""
        known = {test.id for test in self.base.tests}
        return [
            test
            for test in self.head.tests
            if test.id not in known
            or (
                self.snapshot.change_at(test.file)
                and source_of(self.snapshot.head, test) != source_of(self.snapshot.base, test)
            )
        ]

    async def replace(self, test: RecordedTest, namesakes: list[RecordedTest]) -> bool:
        """Tell whether a test that the change wrote pins the new behaviour of the same code."""
        if (key := function_of(test)) not in self._replaced:
            # The rows that are left of a data file may have been given new expectations.
            has_new_data = any(not grammar_of(path) for path in set(self.paths) - set(self.shortened_data))
            pinning = await self._that_need_the_change([*self.written, *(namesakes if has_new_data else ())])
            self._replaced[key] = self._name_its_subject(pinning, test) or await self._run_its_edits(
                pinning, test
            )
        return self._replaced[key]

    async def _that_need_the_change(self, tests: list[RecordedTest]) -> list[RecordedTest]:
        passing = [
            test for test in tests if test.outcome == "passed" and not must_fail(self.snapshot.head, test)
        ]
        if not passing:
            return []
        reverse = await self.head_tests_on_base_code()
        failing, ran = reverse.failures, group_runs(it for it in reverse.tests if it.outcome != "skipped")
        return [
            test
            for test in passing
            if (
                not is_absent_api(failing[test.id].message)
                if test.id in failing
                else function_of(test) not in ran
            )
        ]

    def _name_its_subject(self, others: list[RecordedTest], test: RecordedTest) -> bool:
        snapshot = self.snapshot
        if subject := names_in(source_of(snapshot.base, test)) & product_names(snapshot):
            return any(subject & names_in(source_of(snapshot.head, other)) for other in others)
        return any(other.file == snapshot.head_path(test.file) for other in others)

    async def _run_its_edits(self, others: list[RecordedTest], test: RecordedTest) -> bool:
        """Return whether the other tests run all the edits that this one ran.

        A successor may reach the changed code by another way. Any edit that it misses may be the cause.
        """
        failing = (await self.head_tests_on_base_code()).failures if others else {}
        tried = [runs[0] for runs in group_runs(it for it in others if it.id in failing).values()]
        if not tried:
            return False
        tree = self.executor.with_base_tests(self.snapshot.base, self.paths)
        suspects = set(await edits_run_by(self.executor, self.suite, tree, test))
        pinned = [
            await edits_run_by(self.executor, self.suite, self.snapshot.head, it)
            for it in tried[:_MOST_TRACED]
        ]
        return bool(suspects) and not suspects.difference(*pinned)


def must_fail(tree: Tree, test: RecordedTest) -> bool:
    """Return whether the test is marked as expected to fail.

    Jest and Vitest report an expected failure as a pass.
    """
    return _EXPECTED_TO_FAIL.search(source_of(tree, test)) is not None
