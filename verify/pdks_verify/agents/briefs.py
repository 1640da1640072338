"""A case, as agents and commands are told of it."""

from dataclasses import replace
from typing import Any

from pdks_verify.agents.model_view import ModelView
from pdks_verify.cases import Case, Trial, TrialOutcome
from pdks_verify.reconcile.merging import Group

_HEADLINES = {
    TrialOutcome.DIFFERENCE: "The proof holds",
    TrialOutcome.NEW_CODE: "The proof holds",
    TrialOutcome.UNTRIED: "No trial",
    TrialOutcome.VOID: "The trial could not take place",
    TrialOutcome.FAILED: "The proof is rejected",
    TrialOutcome.MISPLACED: "The finding is rejected",
}


def describe_trial(trial: Trial) -> str:
    lines = [f"{_HEADLINES[trial.showing]}: {trial.reason}."]
    if trial.proof and trial.proof.failure:
        lines.append(f"On head: {trial.proof.failure}")
    if trial.caveat:
        lines.append(f"It cannot block: {trial.caveat}.")
    elif trial.held:
        lines.append(f"Oracle: {trial.oracle}." if trial.oracle else "It cannot block without a contract.")
    return "\n".join(lines)


def may_show(case: Case, view: ModelView) -> bool:
    """Return whether a model may be told of the case. Only a check's finding quotes none of its file."""
    proof = case.trial.proof
    return view.may_read(case.place.path) or (proof is not None and proof.kind == "check")


async def claim_for_model(group: Group, view: ModelView) -> dict[str, Any]:
    """Return the claim without any text of the files that are kept from models."""
    case, claim = group.strongest, group.strongest.claim
    trial, shown = await view.public_copy.trial_of(case), view.without_guesses(claim)
    if shown.contract != claim.contract and trial.oracle:
        trial = replace(trial, oracle="a promise in text that you may not read")
    if trial.proof and trial.proof.kind != "file" and not view.may_read(trial.proof.path):
        trial = replace(trial, proof=None)
    withheld = (path for path in view.excluded if not view.may_read(path))
    if not view.may_read(case.place.path) or any(path in claim.explanation for path in withheld):
        shown = shown.model_copy(update={"explanation": ""})
    return claim_for_adversary(Group(group.id, (replace(case, claim=shown, trial=trial),)))


def claim_for_adversary(group: Group) -> dict[str, Any]:
    """Describe a claim without who made it, how grave they think it or how many agree.

    None of that is evidence.
    """
    case = group.strongest
    proof = case.trial.proof
    return {
        "id": group.id,
        "title": case.claim.title,
        "path": case.place.path,
        "line": case.place.line,
        "explanation": case.claim.explanation,
        "proof": proof and {"path": proof.path, "content": proof.content},
        **case.claim.model_dump(include={"contract", "repair"}),
        "trial": describe_trial(case.trial),
    }
