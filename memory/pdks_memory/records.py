"""Define what the index holds, and what a source of records must offer."""

from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Any, Protocol


@dataclass(frozen=True)
class RecordSection:
    """One titled section of a record."""

    anchor: str
    title: str
    body: str
    line: int = 1
    """Where the body starts in its file."""


@dataclass(frozen=True)
class Fact:
    """Something a record points at, found by `relation` and `target` and not by text search."""

    relation: str
    target: str
    anchor: str = ""
    detail: str = ""


@dataclass(frozen=True)
class IndexRecord:
    """One document, commit or other record, as the index stores it."""

    id: str
    path: str
    title: str
    sections: list[RecordSection]
    facts: list[Fact] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    type: str | None = None
    ticket: str | None = None
    status: str = "stable"
    trust: str = "unverified"
    stale_after: float | None = None


class RecordSource(Protocol):
    """All the records of one kind. The index asks only for those whose stamp moved."""

    kind: str
    rules: str
    """A digest of all that `parse` depends on besides the content."""

    def stamps(self) -> dict[str, str]:
        """Return, for each record's id, a cheap text that changes whenever its content may have."""

    def content(self, record_id: str) -> bytes | None:
        """Return the record's content, or None if it has vanished since."""

    def parse(self, record_id: str, content: bytes) -> IndexRecord: ...

    def resolve(self, db: Connection) -> None:
        """Fill in what each of this kind's facts refers to. It is called after any change."""
