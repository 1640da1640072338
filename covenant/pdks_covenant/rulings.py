"""The results that the judge returns."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

PASSED, BLOCKED, WITNESSED, ADVISED, SKIPPED = "passed", "blocked", "witnessed", "advised", "skipped"
ASKED = "asked"
NOBODY_TO_ASK = "This step needs a person's approval, and nobody can be asked here, so it is blocked."
NO_OBSERVATION, SUPPLY_PASS = "no-observation", "supply-pass"
CHECK, SELF_MOD, SHELL_MOD, TRANSCRIPT_MOD = "covenant-check", "self-mod", "shell-mod", "transcript-mod"
SHELL_UNJUDGEABLE, BASELINE = "shell-unjudgeable", "baseline"
PACK = "pack"
"""The relation of a violation that a pack's rule finds."""
BUILT_IN = (CHECK, SELF_MOD, SHELL_MOD, TRANSCRIPT_MOD, SHELL_UNJUDGEABLE, BASELINE)


class Violation:
    """One offending item."""

    def __init__(self, message: str, path: str | None, line: int | None = None) -> None:
        self.message = message
        self.path = path
        self.line = line
        self.is_before = False
        """Whether `line` counts in the file as it was before the change."""
        self.relation = ""
        self.key = ""
        self.value: Any = None
        self.side: str | None = None


class Ruling:
    """The outcome of one covenant on one call, which is one row of the log."""

    __slots__ = ("breaks", "headline", "label", "outcome", "paths", "skip", "subject", "why")

    def __init__(
        self,
        outcome: str,
        label: str,
        subject: str,
        headline: str = "",
        breaks: Sequence[Violation] = (),
        *,
        why: str = "",
        skip: str = "",
        paths: Sequence[str] = (),
    ) -> None:
        self.outcome = outcome
        self.label = label
        self.subject = subject
        self.headline = headline
        """What is said of it. Empty for a pass or a skip."""
        self.breaks = breaks
        self.why = why
        self.skip = skip
        self.paths = paths
        """Where `subject` is a protected entry: each path below it that would change."""

    @property
    def is_unjudged(self) -> bool:
        return bool(self.headline) and not self.breaks


class Judgment:
    """All the rulings on one request."""

    def __init__(self, rulings: list[Ruling], override_hint: str | None = None) -> None:
        self.rulings = rulings
        self.override_hint = override_hint
        self.notes: list[str] = []
        self.must_be_heard = False
        """Whether its notes are told even when nothing breaks."""

    @property
    def blocks(self) -> bool:
        return any(ruling.outcome == BLOCKED for ruling in self.rulings)

    @property
    def spoken(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.headline]

    def count(self, outcome: str) -> int:
        return sum(ruling.outcome == outcome for ruling in self.rulings)
