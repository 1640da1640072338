"""What a change did to a test of base that head's code no longer passes."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_verify.changed_names import ChangedNames, words_of
from pdks_verify.file_kinds import is_product, is_test
from pdks_verify.probes.blame import moved_to
from pdks_verify.probes.suspects import find_test, source_of
from pdks_verify.runners.report import Report, Result
from pdks_verify.syntax.assertions import is_weak, live_assertions
from pdks_verify.syntax.outline import names_in, outline_in
from pdks_verify.trial.failures import is_absent_api

_EXPECTED_TO_FAIL = re.compile(r"\b(test|it)(\.\w+)*\.(failing|fails)\b")


class Fate(StrEnum):
    DELETED = "deleted"
    SKIPPED = "skipped"
    DESELECTED = "switched off"
    GUTTED = "stripped of an assertion"
    REWRITTEN = "rewritten"
    REPLACED = "replaced"
    RETIRED = "removed with its feature"

    @property
    def leaves_nothing(self) -> bool:
        return self in (Fate.DELETED, Fate.SKIPPED, Fate.DESELECTED, Fate.GUTTED)


@dataclass
class Fates:
    snapshot: Snapshot
    names: ChangedNames
    base: Report
    head: Report
    head_tests_on_base_code: Callable[[], Awaitable[Report]]

    async def of(self, test: Result) -> Fate:
        source = source_of(self.snapshot.base, test)
        if self._lost_its_feature(test, source):
            return Fate.REWRITTEN if self._passes_on_head(test) else Fate.RETIRED
        fate = self._in_place(test)
        if fate.leaves_nothing and await self._is_replaced(test, source):
            return Fate.REPLACED
        return fate

    def _lost_its_feature(self, test: Result, source: str) -> bool:
        if not test.name or is_absent_api(test.message):
            return True
        file = outline_in(self.snapshot.base, test.file)
        gone = self.names.removed & words_of(source)
        # The names of a source file's own tests and their helpers are no feature.
        return bool(gone - {symbol.name for symbol in file.symbols if symbol.lines.start in file.test_lines})

    def _namesakes(self, test: Result) -> list[Result]:
        """Head's runs of the same test function, one for each set of parameters."""
        here = moved_to(test, self.snapshot.head_path(test.file))
        same = [other for other in self.head.tests if _function_of(other) == _function_of(here)]
        return same or [other for other in self._written if other.name == test.name]

    def _passes_on_head(self, test: Result) -> bool:
        if not test.name:
            return self.head.passed(moved_to(test, self.snapshot.head_path(test.file)))
        return any(other.outcome == "passed" for other in self._namesakes(test))

    def _in_place(self, test: Result) -> Fate:
        here = moved_to(test, self.snapshot.head_path(test.file))
        runs = self._namesakes(test)
        same = next((other for other in runs if other.id == here.id), None)
        if not runs:
            still_written = find_test(outline_in(self.snapshot.head, here.file), here)
            return Fate.DESELECTED if still_written else Fate.DELETED
        if all(other.outcome == "skipped" for other in ([same] if same else runs)):
            return Fate.SKIPPED
        if _must_fail(self.snapshot.head, same or runs[0]) and not _must_fail(self.snapshot.base, test):
            return Fate.SKIPPED
        fewer = len(runs) < sum(_function_of(other) == _function_of(test) for other in self.base.tests)
        if fewer and not self._has_new_cases(test):
            return Fate.DELETED
        return self._edited(test, same or runs[0])

    def _has_new_cases(self, test: Result) -> bool:
        known = {other.id.partition("::")[2] for other in self.base.tests}
        file = self.snapshot.head_path(test.file)
        cases = (other for other in self.head.tests if other.name == test.name and other.file == file)
        return any(other.id.partition("::")[2] not in known for other in cases)

    def _edited(self, test: Result, successor: Result) -> Fate:
        """Look at the test, and at each helper of the tests that the failure went through."""
        base, head = self.snapshot.base, self.snapshot.head
        old_file, new_file = outline_in(base, test.file), outline_in(head, successor.file)
        pairs = [(old_file, find_test(old_file, test), new_file, find_test(new_file, successor))]
        for path, line in test.frames:
            old_file, new_file = outline_in(base, path), outline_in(head, self.snapshot.head_path(path))
            helper = old_file.symbol_at(line) if is_test(path) else None
            if helper and helper.name != test.name:
                pairs.append((old_file, helper, new_file, next(iter(new_file.find(helper.qualified)), None)))
        before, after = Counter[str](), Counter[str]()
        for old_file, old, new_file, new in pairs:
            if old and new:
                before.update(live_assertions(old_file, old.lines))
                after.update(live_assertions(new_file, new.lines))
        gutted = before - after and all(map(is_weak, after - before))
        return Fate.GUTTED if gutted else Fate.REWRITTEN

    @cached_property
    def _written(self) -> list[Result]:
        """Tests that ran on head and whose text, or whose parameters, base did not have."""
        known = {test.id for test in self.base.tests}
        touched = (test for test in self.head.tests if self.snapshot.change_at(test.file))
        return [
            test
            for test in touched
            if test.id not in known
            or source_of(self.snapshot.head, test) != source_of(self.snapshot.base, test)
        ]

    @cached_property
    def _project_names(self) -> set[str]:
        paths = [change.path for change in self.snapshot.changes if is_product(change.path)]
        files = [outline_in(self.snapshot.head, path) for path in paths]
        return {
            each.name for file in files for each in file.symbols if each.lines.start not in file.test_lines
        }

    async def _is_replaced(self, test: Result, source: str) -> bool:
        """Whether a test that the change wrote pins the new behaviour of the same code."""
        subject = names_in(source) & self._project_names
        related = [
            other
            for other in self._written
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
        reverse = await self.head_tests_on_base_code()
        failing = reverse.failures
        return any(
            not is_absent_api(failing[other.id].message) if other.id in failing else not reverse.passed(other)
            for other in related
        )


def _must_fail(tree: Tree, test: Result) -> bool:
    """Jest and Vitest report an expected failure as a pass."""
    return _EXPECTED_TO_FAIL.search(source_of(tree, test)) is not None


def _function_of(test: Result) -> str:
    """The same for each of a test's parameter sets, subtests or table rows."""
    stem = test.id.partition("[")[0]
    return stem if stem.endswith(f"::{test.name}") else f"{test.file}::{test.name}"
