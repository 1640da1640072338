"""What a change needs before it is attested, and what a run gathered towards that.

`Required` follows from the change and the config alone, so every shard works out the same. `RunEvidence`
holds only things that did happen, so losing any of it can only count against the change.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ChangedSource:
    """A changed source file, its changed lines, and the checks that could run them."""

    path: str
    language: str
    lines: tuple[int, ...]
    """Its executable changed lines."""
    checks: tuple[str, ...]
    """The checks that might run it."""
    content: str = ""
    """Its blob, by which a dismissal of the lines that did not run ends."""


@dataclass(frozen=True)
class Required:
    """What a run must show before the change is attested."""

    checks: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    """The tests that belong to changed code, each by a name such as `the Go tests in api`."""
    static_checks: tuple[str, ...] = ()
    """The files that the static checks must read."""
    sources: tuple[ChangedSource, ...] = ()
    other_code: tuple[str, ...] = ()
    """Changed code in a language whose lines we cannot tell apart."""
    min_coverage: float = 0
    same_behaviour: bool = False


@dataclass(frozen=True)
class Lines:
    """Some lines of one file."""

    path: str
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class CheckEvidence:
    """The suites and changed lines that one check reached."""

    id: str
    has_judged: bool
    """It ran to its end, and every failure was either blamed on the change or excused."""
    suites: tuple[str, ...] = ()
    ran: tuple[Lines, ...] = ()
    not_executable: tuple[Lines, ...] = ()
    """The changed lines for which the toolchain made no code."""
    unmeasurable: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunEvidence:
    """What a run showed towards what is required."""

    checks: tuple[CheckEvidence, ...] = ()
    static_checks: tuple[str, ...] = ()
    probed: tuple[Lines, ...] = ()
    compared: tuple[str, ...] = ()
    """The files in which a search ran base and head on the same input."""


def pooled(parts: Sequence[RunEvidence]) -> RunEvidence:
    return RunEvidence(
        checks=tuple(check for part in parts for check in part.checks),
        static_checks=tuple(path for part in parts for path in part.static_checks),
        probed=tuple(lines for part in parts for lines in part.probed),
        compared=tuple(path for part in parts for path in part.compared),
    )
