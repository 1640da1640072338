"""Define the four shapes of rule. `stops` judges them alike in history, in a workflow and in the hooks."""

from __future__ import annotations

import re

from pdks_covenant.habits.command_kinds import slug
from pdks_covenant.habits.runs import FAILED, NOT_RUN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.habits.runs import HistoryRun, HistoryStep

VERIFY, AT_MOST_ONE = "no-without-a-prior-verify", "at-most-one-per-run"
IMPLIES, EXACTLY_ONE = "implies-a-prior", "exactly-one-when-started"
SHAPES = {
    VERIFY: "no-{subject}-without-a-passing-verify",
    AT_MOST_ONE: "at-most-one-{subject}-per-run",
    EXACTLY_ONE: "exactly-one-{guard}-per-{subject}-run",
    IMPLIES: "{subject}-implies-a-prior-{guard}",
}


class MinedRule:
    """A habit as a rule: its shape, the step that it is about and the step that guards it."""

    def __init__(self, pattern: str, subject: str, guard: str = "") -> None:
        self.pattern, self.subject, self.guard = pattern, slug(subject), slug(guard)
        self.name = SHAPES[pattern].format(subject=self.subject, guard=self.guard)
        self.is_enforceable = pattern != EXACTLY_ONE
        """Whether a run had exactly one of something is known only when it has ended."""

    @classmethod
    def parse(cls, name: str) -> MinedRule | None:
        for pattern, shape in SHAPES.items():
            if found := re.fullmatch(
                shape.format(subject=r"(?P<subject>\S+)", guard=r"(?P<guard>\S+?)"), name
            ):
                return cls(pattern, **found.groupdict())
        return None

    def is_about(self, step: HistoryStep) -> bool:
        return step.part.slug == self.subject

    def is_guard(self, step: HistoryStep) -> bool:
        return step.part.slug == self.guard and step.outcome != NOT_RUN

    def stops(self, run: HistoryRun, *, within_run: bool = False) -> Iterator[HistoryStep]:
        """Yield the steps that the rule would stop.

        It uses what is known before each call starts: how earlier calls ended, but of its own only the line.
        """
        if not self.is_enforceable:
            return
        is_met = self.pattern == VERIFY and run.earlier_pass is not None and not within_run
        call, on_this_line = None, list["HistoryStep"]()
        for step in run.steps:
            if step.call is not call:
                is_met = is_met or any(map(self._counts_once_ended, on_this_line))
                call, on_this_line = step.call, []
            if self.is_about(step) and (is_met or self._is_met_by_line(step, on_this_line)) == self._forbids:
                yield step
            on_this_line.append(step)

    @property
    def _forbids(self) -> bool:
        return self.pattern == AT_MOST_ONE

    def _counts_once_ended(self, step: HistoryStep) -> bool:
        if self.pattern == AT_MOST_ONE:
            # Else a push that the remote refused could never be tried again.
            return self.is_about(step) and step.outcome not in (FAILED, NOT_RUN)
        return step.is_a_pass if self.pattern == VERIFY else self.is_guard(step)

    def _is_met_by_line(self, step: HistoryStep, earlier: list[HistoryStep]) -> bool:
        if self.pattern == VERIFY:
            return bool(step.part.follows)
        wanted = self.subject if self.pattern == AT_MOST_ONE else self.guard
        return any(each.part.slug == wanted for each in earlier)

    def explain(self, step: HistoryStep) -> str:
        """Return why a gate stops this step, and what to do."""
        kind = f"`{step.part.kind}`"
        if self.pattern == VERIFY:
            return (
                f"No verification has passed in this session. Run one before {kind}, or join them with `&&`."
            )
        if self.pattern == AT_MOST_ONE:
            return f"There was a {kind} already since the last prompt. Ask the user before another."
        return f"There was no {self.guard} since the last prompt. Run that before {kind}."
