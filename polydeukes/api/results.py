"""Define what each function of the API returns."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Break:
    """One place where a rule is broken."""

    rule: str
    outcome: Literal["blocked", "advised", "witnessed"]
    message: str
    why: str
    path: str | None
    line: int | None


@dataclass(frozen=True)
class Upheld:
    """The result of a check in which nothing blocks."""

    advisories: str = ""
    breaks: tuple[Break, ...] = ()


@dataclass(frozen=True)
class Blocked:
    """The result of a check in which a rule blocks."""

    reason: str
    breaks: tuple[Break, ...] = ()


@dataclass(frozen=True)
class Unjudged:
    """The result of a check that decided nothing. Do not treat it as a pass."""

    reason: str


@dataclass(frozen=True)
class Ingested:
    """The result of bringing the index up to date."""

    documents: int


@dataclass(frozen=True)
class Hit:
    """One section that a search found."""

    id: str
    concept_id: str
    doc_title: str
    section_title: str
    status: str
    trust: str
    stale: bool
    match_path: str
    superseded_by: tuple[str, ...]
    path: str
    line: int
    passage: str


@dataclass(frozen=True)
class Found:
    """The result of a search that found sections."""

    hits: tuple[Hit, ...]


@dataclass(frozen=True)
class Empty:
    """The result of a search that found nothing."""


@dataclass(frozen=True)
class Unavailable:
    """The result when the memory could not be used."""

    reason: str
