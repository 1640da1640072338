"""What verify asks of whoever assembles it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol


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


class Gate(Protocol):
    def refusal(self, agent: str, tool: str, arguments: Mapping[str, Any]) -> str | None:
        """Why this tool call must not happen, in words for the agent; None to let it through."""


@dataclass(frozen=True)
class PastRecord:
    id: str
    title: str
    text: str


class Precedent(Protocol):
    def for_paths(self, paths: Sequence[str]) -> Sequence[PastRecord]: ...

    def search(self, query: str) -> Sequence[PastRecord]: ...


class Progress(Protocol):
    def working(self, task: str) -> AbstractContextManager[object]:
        """Several tasks may be under way at once."""

    def say(self, message: str) -> None: ...


class Silent:
    def working(self, task: str) -> AbstractContextManager[object]:
        return nullcontext()

    def say(self, message: str) -> None:
        return None
