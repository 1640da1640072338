"""Find what accounts for a test's removal: a revert, a trailer, or successors that cannot run here."""

from functools import cached_property

from pdks_core.languages import grammar_of
from pdks_core.text import one_line
from pdks_verify.context import RunContext
from pdks_verify.file_kinds import is_test
from pdks_verify.probes.test_edits.base_run import BaseTestsRun
from pdks_verify.probes.test_edits.paths import with_tests_from
from pdks_verify.probes.test_edits.runs import function_of
from pdks_verify.probes.test_edits.trailers import naming_trailer
from pdks_verify.runners.report import RecordedTest
from pdks_verify.syntax.outline import outline_in
from pdks_verify.trial.locate_failure import edits_run_by, product_names, source_of
from pdks_verify.trial.related_edits import ChangedHunk, product_edits
from pdks_verify.trial.reverts import Reverted, reverted_commits
from pdks_verify.trial.sandbox_causes import sandbox_cause

_MOST_TRACED = 10


class Excuses:
    """The reasons for which the loss of one of base's tests is a question, and not a block."""

    def __init__(self, context: RunContext, run: BaseTestsRun) -> None:
        self._context = context
        self._run = run
        self._suite = run.check.suite
        self._traced: dict[str, list[ChangedHunk]] = {}

    async def of(self, test: RecordedTest) -> str:
        """Say why the loss of this test is only a question, as a clause. Empty if nothing accounts for it."""
        return await self._trailer(test) or await self._revert(test) or self._unseen_successors

    async def _trailer(self, test: RecordedTest) -> str:
        snapshot, intent = self._context.snapshot, self._context.intent
        if not (intent.declared or intent.breaking):
            return ""
        code = [test.id.partition("::")[2], source_of(snapshot.base, test)]
        for edit in await self._edits_behind(test):
            file = outline_in(snapshot.head, edit.change.path)
            if edit.hunk:
                symbol = file.symbol_at(edit.hunk.new_start)
                code += [symbol.qualified if symbol else "", *edit.hunk.removed]
        trailer = naming_trailer(intent, "\n".join(code), product_names(snapshot))
        return f"the author declares: {one_line(trailer)}" if trailer else ""

    async def _edits_behind(self, test: RecordedTest) -> list[ChangedHunk]:
        if test.outcome != "failed":
            return product_edits(self._context.snapshot)
        key = function_of(test)
        if key not in self._traced and len(self._traced) < _MOST_TRACED:
            self._traced[key] = await edits_run_by(self._context.executor, self._suite, self._run.tree, test)
        return self._traced.get(key, [])

    @cached_property
    def _reverted(self) -> list[Reverted]:
        return reverted_commits(self._context.snapshot, self._context.intent.text)

    async def _revert(self, test: RecordedTest) -> str:
        source = next((each for each in self._reverted if self._brought(each, test)), None)
        if source is None:
            return ""
        # A test that passes on the older code checks a behaviour that the reverted commits did not bring.
        paths = (*self._run.paths, test.file)
        older = with_tests_from(self._context.snapshot.base, self._reverted[-1].before, paths, self._suite)
        if (await self._context.executor.test(self._suite, older)).passed(test):
            return ""
        commit = source.commit
        return f"the change reverts {commit.id[:12]} ({one_line(commit.subject, 80)}), which brought it"

    def _brought(self, reverted: Reverted, test: RecordedTest) -> bool:
        paths = {change.path for change in reverted.changes}
        if any(path in self._run.paths and not grammar_of(path) for path in paths):
            return True
        # A test that the commit left alone may have gained a parameter set from a table beside it.
        return test.file in paths or test.outcome != "failed"

    @cached_property
    def _unseen_successors(self) -> str:
        snapshot = self._context.snapshot
        for path, content in snapshot.head.submodules.items():
            if content is None and is_test(f"{path}/") and snapshot.change_at(path):
                return f"its successor may be in the updated submodule {path}, which is not checked out"
        for test in self._run.head.failures.values():
            cause = sandbox_cause(snapshot, test.message, declared_only=True)
            if cause and not test.name and snapshot.change_at(test.file):
                return f"its successor may be in {test.file}, which cannot run here: {cause}"
        return ""
