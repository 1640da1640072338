"""The first stage: a broken covenant is a case that needs no trial."""

from dataclasses import replace

from pdks_core.digest import digest
from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line
from pdks_verify.cases import Case, Trial, TrialOutcome
from pdks_verify.claims import Claim
from pdks_verify.inputs import RunInputs
from pdks_verify.protocols import Breach
from pdks_verify.trial.places import place_at
from pdks_verify.verdict import Proof


def breach_cases(inputs: RunInputs) -> list[Case]:
    """Return a case for each covenant that the change breaks."""
    return [_case_of(breach, inputs.snapshot) for breach in inputs.covenants.breaches]


def _case_of(breach: Breach, snapshot: Snapshot) -> Case:
    change = snapshot.change_at(breach.path)
    line = breach.line or (change.hunks[0].new_start if change and change.hunks else 1)
    place = replace(
        place_at(snapshot, breach.path, line, "base" if breach.is_before else "head"),
        anchor=digest("covenant", breach.rule, breach.subject),
        code_hash=digest(breach.extent),
    )
    claim = Claim(
        title=one_line(breach.title, 400),
        path=breach.path,
        line=place.line,
        severity="high" if breach.blocks else "low",
        explanation=breach.why[:10_000],
    )
    base = f"--base {snapshot.base_commit[:12]}" if snapshot.base_commit else "--staged"
    proof = Proof(
        kind="covenant",
        command=f"pdks covenant check {base} --enforce block",
        tests=(breach.rule, breach.subject),
        head="failed",
        failure=breach.detail,
    )
    trial = (
        Trial(
            TrialOutcome.DIFFERENCE,
            "the change breaks a covenant",
            proof,
            f"the blocking covenant {breach.rule}",
        )
        if breach.blocks
        else Trial(TrialOutcome.UNTRIED, "the change breaks a covenant that does not block", proof)
    )
    return Case(claim, "covenants", place, trial, yields_to="nothing")
