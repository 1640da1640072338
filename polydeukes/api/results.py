"""What each verb returns."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Break:
    rule: str
    outcome: Literal["blocked", "advised", "witnessed"]
    message: str
    why: str
    path: str | None
    line: int | None


@dataclass(frozen=True)
class Upheld:
    advisories: str = ""
    breaks: tuple[Break, ...] = ()


@dataclass(frozen=True)
class Blocked:
    reason: str
    breaks: tuple[Break, ...] = ()


@dataclass(frozen=True)
class Unjudged:
    """Nothing was decided. Do not treat it as a pass."""

    reason: str


@dataclass(frozen=True)
class Ingested:
    documents: int


@dataclass(frozen=True)
class Hit:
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
    hits: tuple[Hit, ...]


@dataclass(frozen=True)
class Empty:
    pass


@dataclass(frozen=True)
class Unavailable:
    reason: str
