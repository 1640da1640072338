"""The status of one case."""

from collections.abc import Iterable

from pdks_verify.cases import Case, TrialOutcome
from pdks_verify.verdict import Status, WeighedRuling


def status_of(case: Case, rulings: Iterable[WeighedRuling]) -> tuple[Status, str]:
    """Return the case's status, and the reason as a clause."""
    counts: set[str] = {ruling.counts_as for ruling in rulings}
    if case.yields_to != "evidence":
        counts.discard("rebutted")
    if case.yields_to == "nothing":
        counts.discard("intended")
    trial = case.trial
    if trial.showing is TrialOutcome.MISPLACED:
        return Status.REBUTTED, trial.reason
    if "rebutted" in counts and "upheld" not in counts:
        return Status.REBUTTED, "an adversary's quoted evidence stands"
    if trial.showing is TrialOutcome.DIFFERENCE:
        return _of_difference(case, counts)
    if counts & {"rebutted", "intended"}:
        if "upheld" in counts:
            return Status.OPEN, "the adversaries disagree"
        return Status.OPEN if trial.held else Status.REBUTTED, "an adversary quotes the intent behind it"
    reason = f"{trial.reason}, but {trial.caveat}" if trial.caveat else trial.reason
    if "upheld" in counts:
        return Status.PROVEN if trial.can_block else Status.UPHELD, f"{reason}; an adversary upholds it"
    if trial.showing is TrialOutcome.FAILED:
        return Status.REBUTTED, f"its proof failed the trial: {reason}"
    return Status.OPEN, f"{reason}, and no adversary has upheld it" if trial.can_block else reason


def _of_difference(case: Case, counts: set[str]) -> tuple[Status, str]:
    if case.trial.caveat:
        return Status.CHANGED, case.trial.caveat
    if not case.trial.oracle:
        return Status.CHANGED, "nothing says that the old behaviour was promised"
    if "intended" in counts:
        return Status.CHANGED, "an adversary quotes the intent behind it"
    if "rebutted" in counts:
        return Status.CHANGED, "the adversaries disagree"
    return Status.PROVEN, case.trial.reason
