"""Define what a check of `pdks doctor` finds."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    """A check's status, with what it saw and how to fix that."""

    status: Literal["ok", "warn", "fail"]
    detail: str
    fix: str = ""


@dataclass(frozen=True)
class DiagnosisRow:
    """A diagnosis with the name of its check."""

    check: str
    status: str
    detail: str
    fix: str
