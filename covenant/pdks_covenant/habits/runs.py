"""Split a session's calls into runs and their steps. A run is what lies between two prompts."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from pdks_covenant.habits import thresholds
from pdks_covenant.habits.command_kinds import slug
from pdks_covenant.shell.analysis import commands_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from pdks_covenant.habits.command_kinds import CommandKinds
    from pdks_covenant.shell.findings import Command

PASSED, FAILED, UNKNOWN, NOT_RUN = "passed", "failed", "unknown", "not run"
_LONGEST_REMEMBERED = 300
_LONGEST_KEPT = 1000


class HistoryEntry:
    """A tool call that ran, or with no tool a prompt. Times are in milliseconds."""

    __slots__ = ("agent", "at", "exit", "id", "line", "output", "said", "tool")

    def __init__(self, at: float, call_id: str = "", tool: str = "", line: str = "", agent: str = "") -> None:
        self.at, self.id, self.tool, self.line, self.agent = at, call_id, tool, line, agent
        self.exit: int | None = None
        self.output = ""
        """Its end, until a verification makes that worth reading."""
        self.said = ""
        """What its output says of the tests: `passed`, `failed` or nothing."""


class LinePart:
    """One command of a line, as far as the line alone tells."""

    __slots__ = ("decides_exit", "follows", "is_command", "kind", "slug", "text", "verifies")

    def __init__(self, kind: str, text: str, *, verifies: bool = False, decides_exit: bool = True) -> None:
        self.kind, self.text, self.verifies, self.decides_exit = kind, text, verifies, decides_exit
        self.slug, self.is_command = slug(kind), True
        self.follows: tuple[LinePart, ...] = ()
        """The line's verifications that must pass for this to run at all."""


class HistoryStep:
    """One command or tool call of a run, with its outcome."""

    __slots__ = ("call", "outcome", "part")

    def __init__(self, call: HistoryEntry, part: LinePart, outcome: str) -> None:
        self.call, self.part, self.outcome = call, part, outcome

    @property
    def is_a_pass(self) -> bool:
        return self.part.verifies and self.outcome == PASSED


class HistoryRun:
    """The calls between two prompts."""

    def __init__(
        self, session: str, vocabulary: CommandKinds, earlier_pass: HistoryStep | None = None
    ) -> None:
        self.session, self.vocabulary = session, vocabulary
        self.earlier_pass = earlier_pass
        """The first verification that passed in the session, if that was in an earlier run."""
        self.calls: list[HistoryEntry] = []
        self.index = 0

    @cached_property
    def steps(self) -> list[HistoryStep]:
        return [step for call in self.calls for step in steps_of(call, self.vocabulary)]

    @property
    def is_short(self) -> bool:
        """Return whether it is too short to show a habit.

        It then counts in no figure, but a gate judges it.
        """
        fewest = thresholds.FEWEST_STEPS_IN_A_RUN
        return len(self.calls) < fewest and sum(step.outcome != NOT_RUN for step in self.steps) < fewest

    def keep_if_it_holds(self, slugs: Collection[str]) -> bool:
        """Return whether the run has one of these steps.

        If so, drop its lines, which may hold whole files.
        """
        calls = (call for call in self.calls if self.vocabulary.may_matter(call.line or call.tool))
        if not any(it.part.slug in slugs for call in calls for it in steps_of(call, self.vocabulary)):
            return False
        for step in self.steps:
            step.call.line = step.call.output = ""
        return True

    def verifications(self) -> Iterator[HistoryStep]:
        calls = (call for call in self.calls if self.vocabulary.may_verify(call.line))
        steps = (step for call in calls for step in steps_of(call, self.vocabulary))
        return (step for step in steps if step.part.verifies and step.outcome != NOT_RUN)


def runs_of(session: str, entries: Iterable[HistoryEntry], vocabulary: CommandKinds) -> Iterator[HistoryRun]:
    run = HistoryRun(session, vocabulary)
    for entry in entries:
        if entry.tool:
            run.calls.append(entry)
        elif run.calls:
            passed = run.earlier_pass or next((step for step in run.verifications() if step.is_a_pass), None)
            yield run
            run = HistoryRun(session, vocabulary, passed)
    if run.calls:
        yield run


def steps_of(call: HistoryEntry, vocabulary: CommandKinds) -> list[HistoryStep]:
    """Return the call's steps. A call that runs no command of note is one step, of its tool's name."""
    read = _remembered_parts if len(call.line) <= _LONGEST_REMEMBERED else parts_of
    parts = read(call.line, vocabulary) if call.line else []
    if not parts:
        parts = [LinePart(call.tool, call.tool)]
        parts[0].is_command = False
    if call.output and any(part.verifies for part in parts):
        call.said, call.output = vocabulary.said(call.output), ""
    outcomes: dict[LinePart, str] = {}
    for part in parts:
        is_cut_off = call.exit != 0 and any(outcomes[it] in (FAILED, NOT_RUN) for it in part.follows)
        outcomes[part] = NOT_RUN if is_cut_off else _outcome(call, part, is_last=part is parts[-1])
    return [HistoryStep(call, part, outcome) for part, outcome in outcomes.items()]


def parts_of(line: str, vocabulary: CommandKinds) -> list[LinePart]:
    analysis, parts, checks = commands_of(line), list[LinePart](), dict["Command", LinePart]()
    for command in analysis.commands:
        kind = vocabulary.kind(command)
        verifies = vocabulary.verifies(kind, command)
        if kind or verifies:
            text = " ".join(command.words)[:_LONGEST_KEPT]
            parts.append(
                LinePart(kind or command.words[0], text, verifies=verifies, decides_exit=command.decides_exit)
            )
            parts[-1].follows = tuple(part for check, part in checks.items() if command.needs(check))
            checks |= {command: parts[-1]} if verifies else {}
    for span in analysis.unread:
        # What does not parse is searched loosely, so that it is no way past a gate.
        named = (
            it
            for it in vocabulary.subjects
            if re.search(r"\b.{1,200}\b".join(map(re.escape, it.split())), span)
        )
        known = {part.kind for part in parts}
        parts += [
            LinePart(kind, span[:_LONGEST_KEPT], decides_exit=False) for kind in named if kind not in known
        ]
    return parts


_remembered_parts = lru_cache(maxsize=4096)(parts_of)


def _outcome(call: HistoryEntry, part: LinePart, *, is_last: bool) -> str:
    if part.verifies and call.said == FAILED:
        return FAILED
    if call.exit == 0 and part.decides_exit:
        return PASSED
    if not part.verifies:
        return FAILED if call.exit and is_last else UNKNOWN
    # A line fails for any of its commands. Only a verification's own summary shows that it was another.
    if call.exit and ((part.decides_exit and is_last) or not call.said):
        return FAILED if part.decides_exit else UNKNOWN
    return call.said or UNKNOWN
