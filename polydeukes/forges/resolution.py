"""Decide what became of a published finding that a later verdict lacks."""

from collections.abc import Collection, Iterator

from pdks_verify.verdict import Finding, Verdict
from polydeukes.forges.comment_state import CommentState, Published, Resolution

_MOST_REMEMBERED = 20


def resolution_of(name: str, state: CommentState, verdict: Verdict) -> Resolution:
    """Return whether the finding is open, fixed or gone.

    Silence is no evidence of a fix, least of all from a run with gaps.
    """
    earlier = state.findings.get(name)
    if name in verdict.coverage.fixed:
        return "fixed"
    if earlier and earlier.fate != "open":
        return earlier.fate
    if verdict.gaps or verdict.verdict == "inconclusive":
        return "open"
    # Every whole run repeats the checks and the covenants.
    if earlier and earlier.proof in ("check", "covenant"):
        lives_on = any(_overlap(earlier.failing, it) for it in _still_failing(earlier, state, verdict))
        return "gone" if lives_on else "fixed"
    return "gone"


def to_remember(finding: Finding) -> tuple[str, ...]:
    failing = _failing(finding)
    return failing if len(failing) <= _MOST_REMEMBERED else ()


def _failing(finding: Finding) -> tuple[str, ...]:
    if finding.proof and finding.proof.kind == "covenant":
        return (" ".join((*finding.proof.tests[:1], finding.path)),)
    return finding.proof.tests if finding.proof and finding.proof.kind == "check" else ()


def _still_failing(earlier: Published, state: CommentState, verdict: Verdict) -> Iterator[tuple[str, ...]]:
    """Yield what still fails with the same kind of proof.

    A failing test that is skipped or rewritten comes back under another id, and so does an edited line.
    """
    for finding in verdict.findings:
        is_another_break = earlier.proof == "covenant" and finding.id in state.findings
        if finding.proof and finding.proof.kind == earlier.proof and not is_another_break:
            yield _failing(finding)
    if earlier.proof == "check":
        yield from filter(None, (it.already_failing + it.flaky for it in verdict.coverage.checks))


def _overlap(these: Collection[str], those: Collection[str]) -> bool:
    """Return whether two sets of failures overlap.

    No name at all stands for the whole check, and a file that does not load for each of its tests.
    """
    pairs = ((f"{this}::", f"{that}::") for this in these for that in those)
    return not (these and those) or any(a.startswith(b) or b.startswith(a) for a, b in pairs)
