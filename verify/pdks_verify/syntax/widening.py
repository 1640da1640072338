"""Tell whether an edit makes a test accept more results for the same call."""

import re
from collections.abc import Collection, Sequence

from pdks_verify.syntax.comparisons import STRING, AssertedComparison

_INEXACT = re.compile(
    r"\b(or|in)\b|\| \||& &|<|(?<![=-] )>|approx|Almost|[cC]lose|Delta|Epsilon|Greater|Less|\bround\b"
    r"|assertIn\b|toContain|[cC]ontains|includes|OneOf|matches|Truthy"
    r"|^(assert|(self|assert) \.(assertTrue|ok))[ ()]*$"
)
_OR = r"(or|\| \|)"
_NEGATED = re.compile(r"! =|\bnot\b|Not|assert_ne")
_EXPECTS_AN_ERROR = re.compile(r"raises|assertRaises|toThrow|\.throws|\.rejects")
_ESCAPE = re.compile(
    r"\bif\b.*[:{)]\s*(return|continue)\b *;? *}?$|\bsuppress\("
    r"|(\bexcept\b.*:|\bcatch\b.*\{)\s*(pass\b|return\b|continue\b|\})",
    re.MULTILINE,
)


def failing_ones(
    comparisons: Sequence[AssertedComparison], lines: Collection[int]
) -> list[AssertedComparison]:
    """Pick the assertions on a failure's stack. If the runner gave no stack, any may have failed."""
    return [each for each in comparisons if not lines or any(line in each.lines for line in lines)]


def is_widened(old: AssertedComparison, after: Sequence[AssertedComparison]) -> bool:
    """Tell whether a later assertion looks at the same value as `old`, and is not exact about it."""
    if any((new.text, new.is_conditional) == (old.text, old.is_conditional) for new in after):
        return False
    return any(_widens(old, new) for new in after)


def gains_an_escape(before: str, after: str) -> bool:
    """Tell whether the code gained a way to leave early, or to ignore an exception."""
    return len(_ESCAPE.findall(after)) > len(_ESCAPE.findall(before))


def _widens(old: AssertedComparison, new: AssertedComparison) -> bool:
    if new.is_conditional and old.text == new.text:
        return True
    condition = re.sub(r'^assert | , (f )?".*|^[\w .!]*?\( (?=.*\)$)', "", old.text).removesuffix(" )")
    if re.search(rf"{re.escape(condition)}[ )]* {_OR} | {_OR} [ (]*{re.escape(condition)}", new.text):
        return True
    if _EXPECTS_AN_ERROR.search(old.text):
        return _EXPECTS_AN_ERROR.search(new.text) is not None and _accepts_other_errors(old, new)
    if not old.observed or old.observed not in new.operands:
        return False
    before, after = (re.sub(STRING, '""', each.text.replace(old.observed, "")) for each in (old, new))
    return bool(_INEXACT.search(after) or (_NEGATED.search(after) and not _NEGATED.search(before)))


def _accepts_other_errors(old: AssertedComparison, new: AssertedComparison) -> bool:
    """Tell whether the same call may now raise other classes. A message's pattern is only wording."""
    before, after = (set(re.findall(r"\w+", re.sub(STRING, "", each.text))) for each in (old, new))
    old_classes, new_classes = ({word for word in words if word[0].isupper()} for words in (before, after))
    return bool(old_classes) and old_classes != new_classes and before - old_classes - {"match"} <= after
