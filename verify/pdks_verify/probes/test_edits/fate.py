"""Decide what a change did to a test of base that head's code no longer passes."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from pdks_core.git.objects import Tree
from pdks_core.languages import grammar_of
from pdks_core.snapshot import Snapshot
from pdks_verify.changed_names import ChangedNames, words_of
from pdks_verify.file_kinds import is_product
from pdks_verify.lab import Lab, Suite
from pdks_verify.probes.suspects import find_test, product_names, source_of
from pdks_verify.probes.test_edits.paths import with_tests_from
from pdks_verify.probes.test_edits.runs import case_name, function_of, group_runs, on_head
from pdks_verify.probes.test_edits.shortcuts import EditedTest, only_loses_words
from pdks_verify.runners.report import Report, Result
from pdks_verify.syntax.outline import names_in, outline_in
from pdks_verify.trial.failures import is_absent_api, missing_name

_EXPECTED_TO_FAIL = re.compile(r"\b(test|it)(\.\w+)*\.(failing|fails)\b")


class Fate(StrEnum):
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
        return self not in (Fate.REWRITTEN, Fate.REPLACED, Fate.RETIRED)


@dataclass
class Fates:
    lab: Lab
    suite: Suite
    paths: tuple[str, ...]
    """The changed files that belong to the tests."""
    names: ChangedNames
    base: Report
    head: Report
    _replaced: dict[str, bool] = field(default_factory=dict)

    @property
    def snapshot(self) -> Snapshot:
        return self.lab.snapshot

    async def of(self, test: Result) -> Fate:
        source = source_of(self.snapshot.base, test)
        if self._lost_its_feature(test, source):
            return Fate.REWRITTEN if self._passes_on_head(test) else Fate.RETIRED
        fate = await self._in_place(test)
        if not fate.leaves_nothing:
            return fate
        if (key := function_of(test)) not in self._replaced:
            self._replaced[key] = await self._is_replaced(test, source)
        return Fate.REPLACED if self._replaced[key] else fate

    def _lost_its_feature(self, test: Result, source: str) -> bool:
        # A misspelt name in the product raises the same error as a name that was taken away.
        missing = missing_name(test.message)
        is_own_slip = missing and test.frames and is_product(test.frames[-1][0]) and missing not in source
        if not test.name or (is_absent_api(test.message) and not is_own_slip):
            return True
        file = outline_in(self.snapshot.base, test.file)
        gone = self.names.removed & words_of(source)
        # The names of a source file's own tests and their helpers are no feature.
        return bool(gone - {symbol.name for symbol in file.symbols if symbol.lines.start in file.test_lines})

    @cached_property
    def _runs_on_base(self) -> dict[str, list[Result]]:
        return group_runs(self.base.tests)

    @cached_property
    def _runs_on_head(self) -> dict[str, list[Result]]:
        return group_runs(self.head.tests)

    def _namesakes(self, test: Result) -> list[Result]:
        """List head's runs of the same test function, one for each set of parameters."""
        same = self._runs_on_head.get(function_of(on_head(self.snapshot, test)))
        return same or [other for other in self._written if other.name == test.name]

    def _passes_on_head(self, test: Result) -> bool:
        if not test.name:
            return self.head.passed(on_head(self.snapshot, test))
        return any(other.outcome == "passed" for other in self._namesakes(test))

    async def _in_place(self, test: Result) -> Fate:
        here = on_head(self.snapshot, test)
        runs = self._namesakes(test)
        same = next((other for other in runs if other.id == here.id), None)
        if not runs:
            still_written = find_test(outline_in(self.snapshot.head, here.file), here)
            return Fate.DESELECTED if still_written else Fate.DELETED
        if all(other.outcome == "skipped" for other in ([same] if same else runs)):
            return Fate.SKIPPED
        if _must_fail(self.snapshot.head, same or runs[0]) and not _must_fail(self.snapshot.base, test):
            return Fate.SKIPPED
        earlier = self._runs_on_base.get(function_of(test), [])
        if len(runs) < len(earlier) and set(map(case_name, runs)) <= set(map(case_name, earlier)):
            return Fate.DELETED
        edited = EditedTest(self.snapshot, test, same or runs[0])
        if edited.is_gutted():
            return Fate.GUTTED
        shortcut = await self._shortcut(edited)
        # An honest update expects the new behaviour, and so fails on base's code.
        if shortcut and all(map((await self._head_tests_on_base_code()).passed, [same] if same else runs)):
            return shortcut
        return Fate.REWRITTEN

    async def _shortcut(self, edited: EditedTest) -> Fate | None:
        if edited.mocks_its_subject():
            return Fate.MOCKED
        if edited.is_widened():
            return Fate.WIDENED
        if edited.loops() and (edited.lost_rows() or await self._fails_with_dropped_data(edited.new)):
            return Fate.SHORTENED
        return None

    @cached_property
    def _shortened_data(self) -> list[str]:
        base, head = self.snapshot.base, self.snapshot.head
        data = (path for path in self.paths if not grammar_of(path) and self.snapshot.head_path(path) == path)
        return [path for path in data if only_loses_words(base.text(path) or "", head.text(path) or "")]

    async def _fails_with_dropped_data(self, test: Result) -> bool:
        if not self._shortened_data:
            return False
        tree = self.lab.with_base_tests(self.snapshot.base, self._shortened_data)
        return test.id in (await self.lab.test(self.suite, tree)).failures

    async def _head_tests_on_base_code(self) -> Report:
        return await self.lab.test(self.suite, self._reverse_tree)

    @cached_property
    def _reverse_tree(self) -> Tree:
        return with_tests_from(self.snapshot.head, self.snapshot.base, self.paths, self.suite)

    @cached_property
    def _written(self) -> list[Result]:
        """Tests that ran on head and whose text, or whose parameters, base did not have."""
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

    async def _is_replaced(self, test: Result, source: str) -> bool:
        """Tell whether a test that the change wrote pins the new behaviour of the same code."""
        subject = names_in(source) & product_names(self.snapshot)
        # The rows that are left of a data file may have been given new expectations.
        has_new_data = any(not grammar_of(path) and path not in self._shortened_data for path in self.paths)
        related = [
            other
            for other in (*self._written, *(self._namesakes(test) if has_new_data else ()))
            if other.outcome == "passed"
            and not _must_fail(self.snapshot.head, other)
            and (
                subject & names_in(source_of(self.snapshot.head, other))
                if subject
                else other.file == self.snapshot.head_path(test.file)
            )
        ]
        if not related:
            return False
        reverse = await self._head_tests_on_base_code()
        failing, ran = reverse.failures, group_runs(it for it in reverse.tests if it.outcome != "skipped")
        return any(
            not is_absent_api(failing[other.id].message)
            if other.id in failing
            else function_of(other) not in ran
            for other in related
        )


def _must_fail(tree: Tree, test: Result) -> bool:
    """Jest and Vitest report an expected failure as a pass."""
    return _EXPECTED_TO_FAIL.search(source_of(tree, test)) is not None
