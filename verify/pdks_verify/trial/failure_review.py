"""Make the further runs that the judgement of one failing test needs."""

from dataclasses import replace

from pdks_core.text import one_line
from pdks_verify.cases import Trial, TrialOutcome
from pdks_verify.context import RunContext
from pdks_verify.trial.cause import Cause
from pdks_verify.trial.failure_evidence import FailureEvidence
from pdks_verify.trial.proof_runner import ProofRunner, trouble
from pdks_verify.trial.sandbox_causes import sandbox_cause
from pdks_verify.trial.static_checks import depends_on_chance

FAILS_ON_BASE = "it fails on base too, so it shows nothing about this change"
_REPEATS = 2
_REPEATS_WITH_CHANCE = 8


async def review_failure(
    context: RunContext, runner: ProofRunner, evidence: FailureEvidence, *, by_probe: bool, is_steady: bool
) -> Trial:
    """Judge the test alone, so that what the file's other tests execute does not count for it."""
    alone = runner.narrowed_to(evidence.failure)
    if len(evidence.head.tests) > 1 and alone is not runner:
        head, base = await alone.run(context.snapshot.head), await alone.run(context.snapshot.base)
        if evidence.failure.id in head.failures:
            runner, evidence = alone, replace(evidence, head=head, base=base)
        elif head.passed(evidence.failure):
            return Trial(TrialOutcome.FAILED, "it passes when it runs without the file's other tests")
    trial = await _judge(runner, evidence, is_steady)
    # A probe's proof does not cheat, so its cause is worth the runs only if it blocks with no ruling.
    if not trial.can_block or (by_probe and not trial.oracle):
        return trial
    cause = Cause(context, runner, evidence)
    return await (cause.of_difference if evidence.passes_on_base else cause.of_new_behaviour)(trial)


async def _judge(runner: ProofRunner, evidence: FailureEvidence, is_steady: bool) -> Trial:
    if not evidence.passes_on_base and not evidence.is_about_new_code():
        refusal = await _without_a_control(runner, evidence)
        if refusal.showing is TrialOutcome.VOID or not evidence.is_about_unfinished_work():
            return refusal
    if cause := sandbox_cause(evidence.snapshot, evidence.failure.message, declared_only=False):
        return Trial(TrialOutcome.VOID, cause)
    if objection := evidence.objection():
        return Trial(TrialOutcome.FAILED, objection)
    repeats = 0 if is_steady else _REPEATS_WITH_CHANCE if depends_on_chance(evidence.proof) else _REPEATS
    if not await runner.is_steady(evidence.failure, repeats, with_base=evidence.passes_on_base):
        return Trial(TrialOutcome.FAILED, "it is flaky: another run gave another result")
    return evidence.as_difference() if evidence.passes_on_base else evidence.as_new_behaviour()


async def _without_a_control(runner: ProofRunner, evidence: FailureEvidence) -> Trial:
    """Tell whether the proof or its surroundings are to blame that it does not pass on base."""
    snapshot, failure, base = evidence.snapshot, evidence.failure, evidence.base
    if failure.id in base.failures or failure.file in base.failures:
        if why := _why_it_cannot_start(evidence):
            return Trial(TrialOutcome.VOID, why)
        if not failure.name and (why := await runner.why_nothing_runs(snapshot.head)):
            return Trial(TrialOutcome.VOID, why)
        return Trial(TrialOutcome.FAILED, FAILS_ON_BASE, contract_problem=evidence.contract_problem)
    if not base.complete and (why := await runner.why_nothing_runs(snapshot.base)):
        return Trial(TrialOutcome.VOID, f"on base, {why}")
    what = "did not run the failing test" if base.passes else trouble(base)
    return Trial(TrialOutcome.FAILED, f"on base it {what}, and it must pass there")


def _why_it_cannot_start(evidence: FailureEvidence) -> str | None:
    """Return what, other than the proof's own text, stops it before it can test anything."""
    on_head, base = evidence.failure, evidence.base
    on_base = base.failures.get(on_head.id) or base.failures[on_head.file]
    for side, failure in (("", on_head), ("on base, ", on_base)):
        if cause := sandbox_cause(evidence.snapshot, failure.message, declared_only=False):
            return side + cause
        paths = [path for path, _ in failure.frames]
        # A module of the project that does not load, or a fixture that fails before the test begins.
        is_in_set_up = not failure.name or evidence.proof_path not in paths
        if paths and paths[-1] != evidence.proof_path and is_in_set_up:
            return f"{side}it cannot start, as {paths[-1]} fails first: {one_line(failure.message)}"
    return None
