"""The vocabulary of the search: scripts, and what running them showed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

Spot = tuple[str, int]
Side = Literal["base", "head"]
OUT_OF_TIME = "OutOfTimeError"


class Realism(IntEnum):
    """How likely it is that a real caller passes an input."""

    REAL = 0
    """A test or a documented example does just this."""
    ALIKE = 1
    """Other values, of the types that callers pass or that hints allow."""
    UNUSUAL = 2
    """A sibling type, such as an iterator for a list."""
    ODD = 3
    """Nothing says that a caller would."""


@dataclass(frozen=True)
class Script:
    """A few statements that are run in the same way on base and on head."""

    steps: tuple[str, ...]
    realism: Realism = Realism.REAL
    is_own: bool = False
    """The change itself wrote it, as a test or an example."""
    edits: int = 0
    original: tuple[str, ...] = field(default=(), compare=False)
    """The steps of the seed, if this was varied from one."""

    @cached_property
    def size(self) -> int:
        return sum(len(step) + 8 for step in self.steps)

    def with_steps(self, steps: Iterable[str]) -> "Script":
        return replace(self, steps=tuple(steps))

    def varied(self, steps: Iterable[str], realism: Realism = Realism.ALIKE) -> "Script":
        original = self.original or self.steps
        return Script(tuple(steps), max(self.realism, realism), edits=self.edits + 1, original=original)


class Raised(BaseModel, frozen=True):
    """An error that a step raised."""

    name: str
    family: tuple[str, ...] = ()
    message: str = ""
    frames: tuple[Spot, ...] = ()
    is_deliberate: bool = False
    """The project's own code raised it in so many words."""
    is_in_script: bool = False
    """The innermost frame is the script's own."""


class Observation(BaseModel, frozen=True):
    """What one step gave; after the last step, what one variable holds."""

    variable: str = ""
    facets: dict[str, str] = {}
    """Expressions with `§` for the value, each with its literal, `!Error` or `<Type>`."""
    reader: str = "§"
    """What it takes to make a lazy value do its work."""
    printed: str = "''"
    error: Raised | None = None
    hits: tuple[Spot, ...] = ()
    parts: dict[str, tuple[str, ...]] = {}
    bound: dict[str, str] = {}
    prepares: bool = False
    """It altered a file, the environment or the working folder, which later steps may read."""


class ScriptRun(BaseModel, frozen=True):
    """What one side showed for each step of a script."""

    seen: tuple[Observation, ...] = ()
    seconds: float = 0
    refused: str = ""
    reached: tuple[Spot, ...] = ()
    """What a refused script ran."""

    @cached_property
    def hits(self) -> frozenset[Spot]:
        return frozenset(spot for seen in self.seen for spot in seen.hits)

    @property
    def ran_out(self) -> bool:
        return any(seen.error and seen.error.name == OUT_OF_TIME for seen in self.seen[-1:])

    @property
    def is_cut(self) -> bool:
        """Return whether it ran out of time or lost its process."""
        return self.ran_out or not (self.seen or self.refused)

    @cached_property
    def errors(self) -> int:
        return sum(seen.error is not None for seen in self.seen)


@dataclass(frozen=True)
class Pair:
    """A script with its runs on base and on head."""

    script: Script
    base: ScriptRun
    head: ScriptRun
    earlier: Sequence[Script] = ()
    """What ran before it in the same process."""


@dataclass(frozen=True)
class ChangedSymbol:
    """A changed function or member."""

    symbol: str
    place: Spot
    spots: frozenset[Spot]
    edited: frozenset[Spot]
    old_spots: frozenset[Spot] = frozenset()
    old_edited: frozenset[Spot] = frozenset()
    near: Spot | None = None
    """Hit by a script that holds an object of its class."""
    is_new: bool = False
    is_at_place: bool = False
    """A difference is blamed on `place`, whichever of its lines ran."""
    edited_branches: frozenset[Spot] = frozenset()
    """The parts of edited lines that may be skipped. They tell paths apart, and are never blamed."""
