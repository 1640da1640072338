"""Run one proof file on any tree."""

import asyncio
import os
from collections.abc import Awaitable
from dataclasses import dataclass, replace

from pdks_core.git.objects import Tree, TreeEntry
from pdks_core.text import one_line
from pdks_verify.execution.executor import Executor, Suite
from pdks_verify.file_kinds import is_test, is_test_module, shared_folders
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.sandbox.job import Ending
from pdks_verify.sandbox.shell import quote
from pdks_verify.trial.failures import is_same_failure

_MOST_NEIGHBOURS_TRIED = 3


@dataclass(frozen=True)
class ProofRunner:
    """One proof file, and the command that runs it."""

    executor: Executor
    suite: Suite
    path: str
    file: TreeEntry
    only: tuple[RecordedTest, ...] = ()

    @classmethod
    def set_up(
        cls, executor: Executor, path: str, content: str, command: str | None = None
    ) -> "ProofRunner | None":
        """Choose the command for a proof file, or return None if no runner takes such a file."""
        head = executor.snapshot.head
        file = head.store.add_blob(content.encode())
        runner = executor.environment.runner_for_file(path)
        if command is None and executor.settings.proof:
            command = _fill_in(executor.settings.proof, path)
            recognised = executor.environment.runner_for_command(command)
            # One configured command cannot serve the proofs of every language.
            if runner and runner.id != recognised.id and recognised.recognises(command):
                command = None
        if runner is None:
            return None if command is None else cls(executor, executor.suite(command), path, file)
        command = command or runner.proof_command(path, head.with_entries({path: file}))
        return cls(executor, Suite(command, runner.for_file(path)), path, file)

    def narrowed_to(self, test: RecordedTest) -> "ProofRunner":
        return replace(self, only=(test,)) if self.suite.runner.selects else self

    def run(self, tree: Tree, repeat: int = 0, seconds: float | None = None) -> Awaitable[Report]:
        """Run the proof. Only the first run on each side is traced, as no other trace is looked at."""
        snapshot = self.executor.snapshot
        traced = self.path if not repeat and tree.id in (snapshot.head.id, snapshot.base.id) else None
        tree = tree.with_entries({self.path: self.file})
        return self.executor.test(
            self.suite, tree, repeat=repeat, only=self.only, traced=traced, seconds=seconds
        )

    async def why_nothing_runs(self, tree: Tree) -> str | None:
        """Try a test that cannot fail. If even that does not pass, the fault is not the proof's."""
        text = self.suite.runner.control(self.path, tree.with_entries({self.path: self.file}))
        if text is None:
            return await self._why_no_neighbour_runs(tree)
        control = tree.with_entries({self.path: tree.store.add_blob(text.encode())})
        command = self.suite.command
        if not self.executor.settings.proof:
            command = self.suite.runner.proof_command(self.path, control)
        report = await self.executor.test(replace(self.suite, command=command), control)
        return None if report.complete and report.passes else f"`{command}` {trouble(report)}"

    async def _why_no_neighbour_runs(self, tree: Tree) -> str | None:
        """Run the project's nearest test files as the proof was run. Some may hold no test of their own."""
        suffix, runner, why = os.path.splitext(self.path)[1], self.suite.runner, []
        tests = [path for path in tree.entries if path.endswith(suffix) and is_test(path)]
        tests.sort(key=lambda path: (not is_test_module(path), -shared_folders(path, self.path)))
        for path in tests[:_MOST_NEIGHBOURS_TRIED]:
            template = self.executor.settings.proof
            is_configured = template and self.suite.command == _fill_in(template, self.path)
            command = _fill_in(template or "", path) if is_configured else runner.proof_command(path, tree)
            report = await self.executor.test(Suite(command, runner.for_file(path)), tree)
            if report.complete and report.passes:
                return None
            why.append(f"`{command}` {trouble(report)}")
            if not report.complete:
                break
        return why[0] if why else f"the project has no {suffix} test that shows how one is run"

    async def is_steady(self, failure: RecordedTest, repeats: int, *, with_base: bool) -> bool:
        """Return whether both sides give the same result again, each time under another hash seed."""
        snapshot = self.executor.snapshot
        for repeat in range(1, repeats + 1):
            trees = (snapshot.head, snapshot.base) if with_base else (snapshot.head,)
            head, *base = await asyncio.gather(*(self.run(tree, repeat) for tree in trees))
            again = head.failures.get(failure.id)
            if (
                again is None
                or not is_same_failure(failure, again)
                or not all(b.passed(failure) for b in base)
            ):
                return False
        return True


def trouble(report: Report) -> str:
    """Say why a run shows nothing, in words that follow the name of what ran."""
    last_words = report.last_words and f": {report.last_words}"
    if report.ending is Ending.TIMEOUT:
        return "ran out of time (see verify.timeout)"
    if report.ending is not Ending.EXITED:
        return f"{report.ending}{last_words}"
    if not report.complete:
        return f"ended with status {report.exit_code} and no complete per-test report{last_words}"
    if report.failures:
        return f"passed no test: {one_line(next(iter(report.failures.values())).message, 400)}"
    return "skipped every test" if report.tests else "found no test"


def _fill_in(template: str, path: str) -> str:
    """Put the path into the command, always quoted, as it is a model's text."""
    for placeholder in ('"{path}"', "'{path}'"):
        template = template.replace(placeholder, "{path}")
    return template.replace("{path}", quote(f"./{path}" if path.startswith("-") else path))
