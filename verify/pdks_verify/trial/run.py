"""Try a claim: check where it points, and run its proof on head and on base."""

from dataclasses import replace

from pdks_core.files import tree_path
from pdks_core.redaction import map_strings
from pdks_verify.cases import Case, Place, Trial, TrialOutcome
from pdks_verify.claims import Claim, ProofFile
from pdks_verify.context import RunContext
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.sandbox.job import Ending
from pdks_verify.trial.failure_evidence import FailureEvidence
from pdks_verify.trial.failure_review import review_failure
from pdks_verify.trial.places import locate, nowhere
from pdks_verify.trial.proof_runner import ProofRunner, trouble
from pdks_verify.trial.sandbox_causes import sandbox_cause
from pdks_verify.trial.static_checks import objection_to
from pdks_verify.verdict import Proof

_MOST_TESTS_REVIEWED = 3
_SHARE_OF_TIME_ON_BASE = 0.5
NO_SANDBOX = "there is no sandbox to run it in; install one, or pass --allow-unsandboxed"


async def try_claim(
    context: RunContext, claim: Claim, by: str, *, by_probe: bool = False, is_steady: bool = False
) -> Case:
    """Return the claim with what running its proof has established.

    `is_steady` spares the repeats, where the caller has made them and the claim cannot block by itself.
    """
    # What is run must be what is stored, and that must hold no key.
    claim = Claim.model_validate(map_strings(context.redact.certain, claim.model_dump()))
    place, problem = locate(context.snapshot, claim)
    if place is None or (problem and claim.proof is None):
        return Case(claim, by, place or nowhere(claim), Trial(TrialOutcome.MISPLACED, problem))
    if claim.proof is None:
        return Case(claim, by, place, Trial(TrialOutcome.UNTRIED, "it comes with no proof"))
    return Case(claim, by, place, await _try_proof(context, claim, claim.proof, place, by_probe, is_steady))


async def _try_proof(
    context: RunContext, claim: Claim, file: ProofFile, place: Place, by_probe: bool, is_steady: bool
) -> Trial:
    snapshot = context.snapshot
    proof = Proof(path=tree_path(file.path) or file.path, content=file.content)
    if objection := objection_to(snapshot, file):
        return Trial(TrialOutcome.FAILED, objection, proof)
    if not context.executor.may_run_proofs:
        return Trial(TrialOutcome.VOID, NO_SANDBOX, proof)
    runner = ProofRunner.set_up(context.executor, proof.path, file.content)
    if runner is None:
        return Trial(
            TrialOutcome.VOID, f"no test runner takes a file like {proof.path}; set verify.proof", proof
        )
    head = await runner.run(snapshot.head)
    covers = (
        tuple(sorted({*head.trace.lines, *head.trace.data_read} & snapshot.head.entries.keys()))
        if head.trace and head.trace.watched is None
        else ()
    )
    proof = proof.model_copy(
        update={"command": runner.suite.command, "head": _outcome(head), "covers": covers}
    )
    failing = [test for test in head.failures.values() if test.file in (proof.path, "")]
    if head.complete and not failing and head.passes:
        return Trial(TrialOutcome.FAILED, "it passes on head, so it does not reproduce the fault", proof)
    if head.ending is Ending.TIMEOUT and (hang := await _as_hang(context, runner, proof)):
        return hang
    if not head.complete or not failing:
        why = _stopped_by_sandbox(context, head) or await runner.why_nothing_runs(snapshot.head)
        if why:
            return Trial(TrialOutcome.VOID, why, proof)
        return Trial(TrialOutcome.FAILED, f"it {trouble(head)}", proof)

    base = await runner.run(snapshot.base)
    is_traced = runner.suite.runner.traces
    trials = []
    for failure in sorted(failing, key=lambda test: not base.passed(test))[:_MOST_TESTS_REVIEWED]:
        evidence = FailureEvidence(
            snapshot,
            context.intent,
            context.names,
            claim,
            place,
            file,
            runner.path,
            is_traced,
            failure,
            head,
            base,
        )
        trial = await review_failure(context, runner, evidence, by_probe=by_probe, is_steady=is_steady)
        shown = {"tests": (failure.id,), "failure": failure.message, "base": _outcome(base, failure)}
        trials.append(replace(trial, proof=proof.model_copy(update=shown)))
        if trial.can_block and not trial.reservation:
            break
    return max(trials, key=lambda trial: (trial.can_block, not trial.reservation, trial.held))


async def _as_hang(context: RunContext, runner: ProofRunner, proof: Proof) -> Trial | None:
    """Return the trial of a proof that ran out of time on head, if it passes on base with time to spare."""
    limit = context.settings.timeout
    base = await runner.run(context.snapshot.base, seconds=limit * _SHARE_OF_TIME_ON_BASE)
    if _outcome(base) != "passed":
        return None
    shown = {"head": "failed", "base": "passed", "failure": f"It did not end within {limit:g} s."}
    return Trial(
        TrialOutcome.DIFFERENCE,
        "it passes on base and hangs on head",
        proof.model_copy(update=shown),
        reservation="it hangs on head, so nothing shows which code is the cause",
    )


def _stopped_by_sandbox(context: RunContext, report: Report) -> str | None:
    """Return what the sandbox lacks, where that made the proof skip or end without a report."""
    said = [test.message for test in report.tests] if report.complete else [report.last_words]
    causes = (sandbox_cause(context.snapshot, message, declared_only=False) for message in said)
    return next(filter(None, causes), None)


def _outcome(report: Report, test: RecordedTest | None = None) -> str:
    if not report.complete:
        return "no report"
    if test and report.passed(test):
        return "passed"
    if report.failures:
        return "failed"
    return "passed" if report.passes and not test else "skipped"
