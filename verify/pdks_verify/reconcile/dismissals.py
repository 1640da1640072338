"""Find the findings that a dismissal covers. Ids shift as findings come and go, so they decide last."""

from collections.abc import Iterable, Sequence

from pdks_verify.cases import Case
from pdks_verify.reconcile.likeness import cites_other_numbers, numbers_in, share_a_subject, sound_alike
from pdks_verify.reconcile.merging import Group, id_at
from pdks_verify.verdict import Dismissal


def dismissed_groups(groups: Sequence[Group], dismissals: Iterable[Dismissal]) -> dict[str, Dismissal]:
    """Map the id of each dismissed group to its dismissal."""
    found: dict[str, Dismissal] = {}
    for dismissal in sorted(dismissals, key=lambda dismissal: (dismissal.why, dismissal.by)):
        found |= {group.id: dismissal for group in _covered(groups, dismissal)}
    return found


def _covered(groups: Sequence[Group], dismissal: Dismissal) -> list[Group]:
    here = [group for group in groups if any(_is_at_the_spot(case, dismissal) for case in group.cases)]
    near = [group for group in groups if any(_is_in_the_code(case, dismissal) for case in group.cases)]
    same_proof = [group for group in near if any(it.has_proof(dismissal.proof_hash) for it in group.cases)]
    alike = [group for group in here if _is_alike(group, dismissal)]
    return (
        [*same_proof, *alike]
        or _reworded(here, dismissal)
        or [group for group in near if _is_restated_on_another_line(group, dismissal)]
    )


def _is_at_the_spot(case: Case, dismissal: Dismissal) -> bool:
    return (case.place.anchor, case.place.code_hash) == (dismissal.anchor, dismissal.code_hash)


def _is_in_the_code(case: Case, dismissal: Dismissal) -> bool:
    """Return whether the case is on any line of the dismissed function, and that is unchanged."""
    same_code = (case.place.path, case.place.code_hash) == (dismissal.path, dismissal.code_hash)
    return _is_at_the_spot(case, dismissal) or (same_code and case.yields_to == "evidence")


def _is_alike(group: Group, dismissal: Dismissal) -> bool:
    """Compare titles. An opinion that merged into a proven finding does not speak for it."""
    if group.strongest.trial.can_block:
        cases = [
            case for case in group.cases if case.trial.can_block and not _is_other_input(case, dismissal)
        ]
    else:
        cases = list(group.cases)
    return any(sound_alike(case.claim.title, dismissal.title) for case in cases)


def _is_other_input(case: Case, dismissal: Dismissal) -> bool:
    has_new_number = not numbers_in(case.claim.title) <= numbers_in(dismissal.title)
    return case.yields_to == "evidence" and has_new_number and cites_other_numbers(dismissal.title, case)


def _reworded(here: Sequence[Group], dismissal: Dismissal) -> list[Group]:
    """Find the dismissed finding in other words. One that can block must be more alike than an opinion."""

    def may_be_it(strongest: Case) -> bool:
        if strongest.trial.held and strongest.yields_to == "evidence" and not dismissal.proof_hash:
            return False
        if strongest.trial.can_block:
            is_related = share_a_subject(strongest.claim.title, dismissal.title)
            return bool(dismissal.proof_hash) and is_related and not _is_other_input(strongest, dismissal)
        return strongest.yields_to == "evidence" or share_a_subject(strongest.claim.title, dismissal.title)

    candidates = [group for group in here if may_be_it(group.strongest)]
    # The strongest finding at a spot is named by the spot, so a stronger one may have taken over the id.
    if dismissal.finding == id_at(dismissal.anchor) and not dismissal.proof_hash:
        return candidates[:1]
    return [group for group in candidates if group.id == dismissal.finding or group.strongest.trial.can_block]


def _is_restated_on_another_line(group: Group, dismissal: Dismissal) -> bool:
    strongest = group.strongest
    if strongest.yields_to != "evidence":
        return False
    if strongest.trial.can_block:
        return bool(dismissal.proof_hash) and _is_alike(group, dismissal)
    return _is_alike(group, dismissal) or share_a_subject(strongest.claim.title, dismissal.title)
