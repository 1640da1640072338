"""Run a stored proof on today's tree."""

from dataclasses import dataclass
from typing import Literal

from pdks_core.errors import PdksError
from pdks_core.git.objects import Tree
from pdks_core.git.revisions import find_commit
from pdks_verify.execution.checks import project_checks
from pdks_verify.execution.executor import Executor
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.sandbox.job import Ending
from pdks_verify.static.findings import failure_of
from pdks_verify.static.replay import recheck
from pdks_verify.trial.proof_runner import ProofRunner, trouble
from pdks_verify.trial.run import NO_SANDBOX
from pdks_verify.verdict import Proof


@dataclass(frozen=True)
class Replay:
    """What a stored proof does on today's tree."""

    result: Literal["fails", "passes", "inconclusive"]
    detail: str = ""


async def replay(executor: Executor, proof: Proof, base_commit: str | None) -> Replay:
    if proof.kind == "static":
        return await _replay_static(executor, proof)
    # A proof may have come from someone else's ledger. Only the project's own checks need no sandbox.
    own = [check.suite.command for check in project_checks(executor)]
    own += [executor.settings.setup_command] if executor.settings.setup else []
    is_own = proof.kind == "check" and proof.command in own
    if not (is_own or executor.may_run_proofs):
        raise PdksError(f"The proof was not run: {NO_SANDBOX}.", executor.sandbox.why_none)
    if proof.kind == "check":
        suite = executor.suite(proof.command)
        only = tuple(map(_named, proof.tests)) if suite.runner.selects else ()
        tree = _with_files_from_base(executor, proof, base_commit)
        found = _judge(await executor.test(suite, tree, only=only), proof)
        # A test that failed through the order of the suite passes alone, or does not run at all.
        return _judge(await executor.test(suite, tree), proof) if only and found.result != "fails" else found
    runner = ProofRunner.set_up(executor, proof.path, proof.content, proof.command or None)
    if runner is None:
        raise PdksError(f"No test runner takes a file like {proof.path}.", "Set verify.proof in the config.")
    return _judge(await runner.run(executor.snapshot.head), proof)


async def _replay_static(executor: Executor, proof: Proof) -> Replay:
    fault, doubt = await recheck(executor, proof)
    if fault:
        return Replay("fails", failure_of(fault))
    return Replay("inconclusive", doubt) if doubt else Replay("passes")


def _named(test_id: str) -> RecordedTest:
    file, _, name = test_id.partition("::")
    return RecordedTest(id=test_id, file=file, name=name.rpartition("::")[2], outcome="failed")


def _with_files_from_base(executor: Executor, proof: Proof, base_commit: str | None) -> Tree:
    head = executor.snapshot.head
    if not proof.from_base or base_commit is None:
        return head
    if find_commit(executor.snapshot.repository, base_commit) is None:
        raise PdksError(
            f"The proof needs the tests of commit {base_commit[:12]}.", "Fetch that commit first."
        )
    return executor.with_base_tests(head.store.tree_of(base_commit), proof.from_base)


def _judge(report: Report, proof: Proof) -> Replay:
    wanted = list(map(_named, proof.tests))
    if proof.kind == "check" and not wanted and report.ending is Ending.EXITED:
        return Replay("passes") if report.exit_code == 0 else Replay("fails", report.output)
    # A function whose parameters change on each run is named without them, and stands for all its runs.
    runs = [test for test in report.tests if test.id.partition("[")[0] in proof.tests and test.name]
    functions = {test.id.partition("[")[0] for test in runs}
    wanted = [*runs, *(test for test in wanted if test.id not in functions)]
    names = {test.id if test.name else test.file for test in wanted}
    failing = [test for test in report.failures.values() if not wanted or {test.id, test.file} & names]
    if failing:
        return Replay("fails", failing[0].detail or failing[0].message)
    if report.complete and report.passes and all(map(report.passed, wanted)):
        return Replay("passes")
    what = "did not run the proof's tests" if report.complete and report.passes else trouble(report)
    return Replay("inconclusive", f"`{proof.command}` {what}")
