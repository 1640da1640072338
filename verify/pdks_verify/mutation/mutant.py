"""A small edit that should break a line, in any language."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

from pdks_core.text import one_line

_LONGEST_SHOWN = 120
_LONGEST_LEAD = 60


class Operator(IntEnum):
    """The most telling first."""

    BOUNDARY = 0
    LOGICAL = 1
    NEGATION = 2
    OMISSION = 3
    CONSTANT = 4
    ARITHMETIC = 5
    RESULT = 6


@dataclass(frozen=True)
class Splice:
    """New text for a stretch of a file. Offsets count UTF-8, as `ast` and tree-sitter do."""

    start: int
    stop: int
    new: str

    def applied_to(self, text: str) -> str:
        data = text.encode()
        return (data[: self.start] + self.new.encode() + data[self.stop :]).decode()


@dataclass(frozen=True)
class Mutant:
    """One small edit that should break a line."""

    operator: Operator
    line: int
    edit: Splice

    def shown_in(self, text: str) -> tuple[str, str]:
        """Return the lines that it edits, before and after. A long lead is cut, so that the edit shows."""
        data, edit = text.encode(), self.edit
        lead = data[: edit.start].rpartition(b"\n")[2].decode().lstrip()
        rest = data[edit.stop :].partition(b"\n")[0].decode()
        old = data[edit.start : edit.stop].decode()
        if len(lead) > _LONGEST_LEAD and len(lead + old + rest) > _LONGEST_SHOWN:
            lead = "…" + lead[-_LONGEST_LEAD:]
        return one_line(lead + old + rest, _LONGEST_SHOWN), one_line(lead + edit.new + rest, _LONGEST_SHOWN)


AnyMutant = TypeVar("AnyMutant", bound=Mutant)


def most_telling(mutants: Iterable[AnyMutant]) -> list[AnyMutant]:
    """Return one mutant for each line, in the order of the lines."""
    best: dict[int, AnyMutant] = {}
    for mutant in sorted(mutants, key=lambda it: (it.line, it.operator)):
        best.setdefault(mutant.line, mutant)
    return list(best.values())
