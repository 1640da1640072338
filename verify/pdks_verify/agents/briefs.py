"""A case, as agents and commands are told of it."""

from typing import Any

from pdks_verify.cases import Showing, Trial
from pdks_verify.reconcile.merging import Group

_HEADLINES = {
    Showing.DIFFERENCE: "The proof holds",
    Showing.NEW_CODE: "The proof holds",
    Showing.UNTRIED: "No trial",
    Showing.VOID: "The trial could not take place",
    Showing.FAILED: "The proof is rejected",
    Showing.MISPLACED: "The finding is rejected",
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


def claim_for_adversary(group: Group) -> dict[str, Any]:
    """Without who made it, how grave they think it or how many agree: none of that is evidence."""
    case = group.lead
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
