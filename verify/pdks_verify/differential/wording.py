"""Turn a difference into a claim: was → now, with its proof."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from pdks_core.text import one_line
from pdks_verify.claims import Claim, Severity
from pdks_verify.differential.difference import Difference, DifferenceKind, differing_parts
from pdks_verify.differential.ranking import Ranker
from pdks_verify.differential.script import Realism, SearchLanguage, Spot

_WIDTH = 60
_NOT_COVERED = (
    "the input is invented, and a commit's type covers only those of tests and examples and the code's "
    "own boundaries; --same-behaviour covers any"
)
_INPUTS = {
    Realism.REAL: "The input comes from the project's own tests or examples.",
    Realism.ALIKE: "The input is a variation, of the types that callers pass.",
    Realism.UNUSUAL: "The input is of a related type that no test passes.",
    Realism.ODD: "The input is invented, and no caller may ever pass its like.",
}


class Candidate(BaseModel):
    claim: Claim
    doubt: str = ""
    """Why it must not block, whatever its trial shows."""
    expected: bool = False
    is_covered: bool = True
    """Whether the author's word may serve as its oracle."""


class SearchResult(BaseModel):
    leads: list[Candidate]
    did: str
    not_reached: list[str]
    compared: list[Spot]
    """The lines of head that ran on an input that base was given too."""


def lead_of(language: SearchLanguage, judge: Ranker, contrast: Difference) -> Candidate:
    accused = judge.accused(contrast)
    assert accused is not None
    (focus, (path, line)), realism, error = accused, contrast.pair.script.realism, contrast.after.error
    raised = (
        f" It raises {error.name}: {one_line(error.message)}"
        if error and contrast.kind is not DifferenceKind.HANG
        else ""
    )
    claim = Claim(
        title=_line_about(language, contrast),
        path=path,
        line=line,
        severity=_severity(contrast),
        explanation=f"{_INPUTS[realism]}{raised}",
        proof=language.proof(contrast, focus.symbol),
        contract=language.promise(contrast) if realism <= Realism.ALIKE else None,
    )
    is_doubtful = realism > (Realism.UNUSUAL if judge.intent.is_by_flag else Realism.ALIKE)
    if is_doubtful:
        return Candidate(claim=claim, doubt="nothing shows that callers pass such an input")
    if not language.is_covered(contrast.pair.script):
        return Candidate(claim=claim, doubt="" if claim.contract else _NOT_COVERED, is_covered=False)
    rests_on_a_word = judge.intent.same_behaviour and not claim.contract
    return Candidate(claim=claim, doubt=language.doubt(contrast) if rests_on_a_word else "")


def folded_lead(language: SearchLanguage, judge: Ranker, contrasts: Sequence[Difference]) -> Candidate:
    first, reason = lead_of(language, judge, contrasts[0]).claim, judge.account_for(contrasts[0])
    examples = (_line_about(language, each) for each in contrasts)
    fields = {
        "title": f"Expected from {reason}: {first.title}",
        "explanation": "\n".join(dict.fromkeys(examples)),
        "severity": "low",
        "contract": None,
    }
    return Candidate(
        claim=first.model_copy(update=fields), doubt=f"it is expected from {reason}", expected=True
    )


def _line_about(language: SearchLanguage, contrast: Difference) -> str:
    expression = re.sub(r"\n\s*", " ", language.expression(contrast))
    return f"{one_line(_with_spaces_shown(expression), 110)}: {_with_spaces_shown(_was_and_now(contrast))}"


def _with_spaces_shown(text: str) -> str:
    """Reports squeeze a run of spaces, which may be the very difference."""
    return re.sub(r"  +", lambda run: "␣" * len(run[0]), text)


def _was_and_now(contrast: Difference) -> str:
    start = differing_parts(contrast.was, contrast.now)[0]
    is_long = max(len(contrast.was), len(contrast.now)) > _WIDTH
    was, now = (_side(it, max(start - _WIDTH // 3, 0) * is_long) for it in (contrast.was, contrast.now))
    return f"{was} → {'never returns' if contrast.kind is DifferenceKind.HANG else now}"


def _side(shown: str, start: int) -> str:
    if shown.startswith("!"):
        return f"raises {shown[1:]}"
    if shown.startswith("<"):
        return f"a {shown.strip('<>')}"
    part = shown[start : start + _WIDTH]
    return "…" * bool(start) + part + "…" * (start + _WIDTH < len(shown)) or "works"


def _severity(contrast: Difference) -> Severity:
    realism = contrast.pair.script.realism
    if contrast.kind in (DifferenceKind.CRASH, DifferenceKind.HANG) and realism <= Realism.ALIKE:
        return "high"
    return "low" if realism is Realism.ODD or contrast.kind is DifferenceKind.OTHER_ERROR else "medium"
