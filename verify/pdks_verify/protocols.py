"""What verify asks of whoever assembles it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

from pdks_verify.verdict import Dismissal, Finding, Verdict


@dataclass(frozen=True)
class Breach:
    """One covenant, broken by the change to one file."""

    rule: str
    title: str
    why: str
    detail: str
    subject: str
    """The changed file. `path` is where the offending text stands, which may be another."""
    path: str
    line: int | None
    is_before: bool
    blocks: bool
    extent: tuple[str, ...]
    """Changes when the breach does, which ends a dismissal."""


class ToolCallPolicy(Protocol):
    """Decides which tool calls a model may make."""

    def refusal(self, agent: str, tool: str, arguments: Mapping[str, Any]) -> str | None:
        """Return why this tool call must not happen, in words for the agent, or None to let it through."""


@dataclass(frozen=True)
class PastRecord:
    """One piece of precedent, as a model is shown it."""

    id: str
    title: str
    text: str


class Precedent(Protocol):
    """The project's earlier decisions, fixes and findings, as reviewers may see them."""

    @property
    def notes(self) -> Sequence[str]:
        """Return what the user should know about the lookups so far, such as that they failed."""

    def for_paths(self, paths: Sequence[str]) -> Sequence[PastRecord]: ...

    def search(self, query: str) -> Sequence[PastRecord]: ...


@dataclass(frozen=True)
class FixedLines:
    """One hunk of a fix commit that base holds."""

    commit: str
    title: str
    path: str
    symbol: str
    """The nearest definition above it, if one was found."""
    removed: tuple[str, ...]
    added: tuple[str, ...]
    tests: Mapping[str, tuple[str, ...]]
    """The lines that the commit added to tests, by file."""


@dataclass(frozen=True)
class PriorRuns:
    """What earlier verdicts and fix commits established."""

    attempts: tuple[Verdict, ...] = ()
    """The verdicts that refuted this branch since it was last attested, newest first."""
    reported: frozenset[str] = frozenset()
    """The ids of the findings that this branch has had."""
    proofs: tuple[Finding, ...] = ()
    """The findings, of any branch, whose proof files held."""
    dismissed: Mapping[Dismissal, Finding] = field(default_factory=dict)
    fixes: tuple[FixedLines, ...] = ()
    """Those that share a line with the change, newest first."""

    @property
    def last_blocks(self) -> list[Finding]:
        findings = self.attempts[0].findings if self.attempts else ()
        return [finding for finding in findings if finding.blocking and finding.proof]


class Progress(Protocol):
    """Tells the user what a run is doing."""

    def working(self, task: str) -> AbstractContextManager[object]:
        """Show the task for as long as the block lasts. Several tasks may be under way at once."""

    def say(self, message: str) -> None: ...


class Silent:
    """A `Progress` that shows nothing."""

    def working(self, task: str) -> AbstractContextManager[object]:
        return nullcontext()

    def say(self, message: str) -> None:
        return None
