"""Choose the tests for a mutant of JavaScript or TypeScript: the files whose imports lead to it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pdks_verify.languages.javascript.differential.modules import Modules
from pdks_verify.languages.javascript.packages import SUFFIXES
from pdks_verify.mutation.plan import BatchOfTests
from pdks_verify.mutation.planner import ParsedPlanner

_MOST_TESTS_SHARE = 0.5


class JavaScriptPlanner(ParsedPlanner):
    """Runs the nearest test files first. Imports do not show all that a test loads."""

    may_miss_tests = True

    @cached_property
    def _modules(self) -> Modules:
        return Modules(self.tree)

    def covering(self, whole: BatchOfTests, path: str) -> Sequence[BatchOfTests]:
        if not whole.suite.runner.selects:
            return ()
        scripts = (it for it in self.tree.entries if it.endswith(SUFFIXES) and "node_modules/" not in it)
        distances = self._modules.distances([path], scripts)
        tests = [test for test in whole.head.passes.values() if test.file in distances]
        most = _MOST_TESTS_SHARE * len(whole.head.passes)
        if len(tests) > most:
            nearest = min(distances[test.file] for test in tests)
            tests = [test for test in tests if distances[test.file] == nearest]
        return [replace(whole, only=tuple(tests))] if 0 < len(tests) <= most else ()
