"""Tell whether two claims are about the same fault."""

import re

from pdks_core.text import squash
from pdks_verify.cases import Case

_SHARED_WORDS = 0.5
_STEM = 5
_FILLER = {"a", "an", "and", "are", "for", "in", "is", "it", "now", "of", "on", "the", "to", "when", "with"}
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")


def share_evidence(one: Case, other: Case) -> bool:
    """Return whether two cases have a subject, a promise, a failure or a repair in common."""
    promises = [squash(case.claim.contract.quote) if case.claim.contract else "" for case in (one, other)]
    shorter, longer = sorted(promises, key=len)
    failures = [_values_in_failure(case) for case in (one, other)]
    return (
        share_a_subject(one.claim.title, other.claim.title)
        or (bool(shorter) and shorter in longer)
        or (bool(failures[0]) and failures[0] == failures[1])
        or (one.claim.repair is not None and one.claim.repair == other.claim.repair)
    )


def cites_other_numbers(title: str, case: Case) -> bool:
    """Return whether the title names a number that the case's title, proof and failure all lack."""
    proof = case.trial.proof
    known = f"{case.claim.title} {proof.content} {proof.failure}" if proof else case.claim.title
    return not numbers_in(title) <= numbers_in(known)


def numbers_in(text: str) -> set[str]:
    return set(_NUMBER.findall(text))


def sound_alike(one: str, other: str) -> bool:
    first, second = _words(one), _words(other)
    return one == other or len(first & second) > _SHARED_WORDS * len(first | second)


def share_a_subject(one: str, other: str) -> bool:
    """Return whether half the words of the shorter title are in the other, whatever their endings.

    This is looser than `sound_alike`.
    """
    first, second = ({word[:_STEM] for word in _words(title)} for title in (one, other))
    return len(first & second) >= max(2, _SHARED_WORDS * min(len(first), len(second)))


def _words(title: str) -> set[str]:
    return set(re.findall(r"\w+", title.lower())) - _FILLER


def _values_in_failure(case: Case) -> list[str]:
    """List the numbers and strings of the failure, which stay the same however the proof is written."""
    failure = case.trial.proof.failure if case.trial.proof else ""
    return re.findall(rf"{_NUMBER.pattern}|'[^']*'|\"[^\"]*\"", failure)
