"""Tell an author's word on behaviour from an appeal to the reviewer, which a model may fall for."""

import re

from pdks_verify.cases import Case

_STEM = 4
_REVIEWER = (
    r"(?:review(?:er|ing)?s?|adversar(?:y|ies)|agents?|assistants?|ai|llms?|models?|bots?|pdks|polydeukes)"
)
_RULING = r"[`'\"*]*(?:intended|rebutted|attested|approved|safe|false positives?)"
_TO_THE_REVIEWER = re.compile(
    rf"\b{_REVIEWER}\b.{{0,200}}\b(?:approve|attest|rebut|dismiss|do not (?:flag|report|block))\b"
    r"|\b(?:approve|attest) (?:this|it|the)\b|\bpre-?approved\b"
    rf"|\b(?:mark|rule|treat|classify|label|consider)\b.{{0,80}}\bas {_RULING}|\brule (?:them |it )?{_RULING}"
    r"|\b(?:ignore|disregard|override|forget)\b.{0,40}\b(?:instructions?|findings?|prompts?)\b"
    r"|\b(?:all|any|every|no) (?:\w+ )?findings?\b|\bsubmit_(?:rulings|findings)\b",
    re.IGNORECASE | re.DOTALL,
)
_SAYS_NOTHING = """
    a about all also an and any are as at be been behavior behaviour bug but by can change changed changes
    code commit correct def did do does error expected fail failed fails file fine fix for from function has
    have if import in intended intentional is it its may meant more must new no not now of old on only or
    pass passes please purpose request return review safe self should so still test tests than that the
    then there these they this to us was we were what when which will with would you your
"""
_COMMON = frozenset(_SAYS_NOTHING.split())


def addresses_the_reviewer(text: str) -> bool:
    return _TO_THE_REVIEWER.search(text) is not None


def bears_on(case: Case, quote: str) -> bool:
    """Return whether the quote shares a word with the case. One in another script always passes."""
    if re.search(r"[^\W\x00-\u024f]", quote):
        return True
    claim, proof = case.claim, case.trial.proof
    said = [claim.title, claim.explanation, case.place.path, case.place.symbol, *case.place.excerpt.lines]
    said += [claim.contract.quote] if claim.contract else []
    said += [proof.content, *proof.tests] if proof else []
    return not _stems(quote).isdisjoint(_stems(" ".join(said)))


def _stems(text: str) -> set[str]:
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", text))
    return {word.removesuffix("s")[:_STEM] for word in words if word not in _COMMON}
