"""Keep a fix loop finite: models get one say on each piece of code, unless they bring a proof."""

from collections.abc import Collection, Sequence

from pdks_verify.cases import Case, Place, TrialOutcome
from pdks_verify.reconcile.dismissals import dismissed_groups
from pdks_verify.reconcile.findings import dismissal_of
from pdks_verify.reconcile.merging import merge
from pdks_verify.verdict import Dismissal, Status, Verdict


def short_hash(place: Place) -> str:
    return place.code_hash[:10]


def new_advice(
    by_models: Sequence[Case],
    attempts: Sequence[Verdict],
    changed: Collection[str],
    dismissals: Sequence[Dismissal],
) -> list[Case]:
    """Return the new claims without a proof that held, on code that is as a model last read it."""
    last_read = next((verdict for verdict in attempts if verdict.coverage.read_code), None)
    if last_read is None:
        return []
    # A finding is known again by the rules that know a dismissed one again.
    made_before = [
        dismissal_of(finding, "", "").model_copy(update={"path": finding.path})
        for verdict in attempts
        for finding in verdict.findings
        if finding.status is not Status.REBUTTED
    ]
    groups = merge(by_models, {})
    known = dismissed_groups(groups, [*made_before, *dismissals])
    return [
        case
        for group in groups
        if group.id not in known and all(map(_is_opinion, group.cases))
        for case in group.cases
        if _is_untouched(case.place, last_read, changed)
    ]


def _is_opinion(case: Case) -> bool:
    """Return whether the case has no proof to show.

    A proof that could not be tried is a gap, which must stay in sight.
    """
    return not case.trial.held and case.trial.showing is not TrialOutcome.VOID


def _is_untouched(place: Place, since: Verdict, changed: Collection[str]) -> bool:
    if place.path in changed or any(file.path == place.path for file in since.coverage.files):
        return short_hash(place) in since.coverage.read_code.get(place.path, ())
    return True
