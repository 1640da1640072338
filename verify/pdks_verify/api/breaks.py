"""What the probe needs to know about a break, whatever its language."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from pdks_verify.api.uses import UseLeft


class Break(Protocol):
    """Something that users could do on base, and cannot on head."""

    @property
    def dotted(self) -> str:
        """Its full name, as lists show it."""

    @property
    def is_certain(self) -> bool:
        """False where head may get the name from code that we cannot read."""


Found = TypeVar("Found", bound=Break)


class Exposure(Enum):
    """How plainly base offered the name to its users."""

    OFFERED = auto()
    """It was exported or documented."""
    LIKELY = auto()
    """It looks public, but too little says so for the author's word to cover it."""
    REACHABLE = auto()
    """Nothing marks it as private, and nothing as public."""
    HIDDEN = auto()
    """Only a use that is left makes its loss worth a finding."""


@dataclass(frozen=True)
class BreakFacts(Generic[Found]):
    """What the two trees say about a break."""

    found: Found
    symbol: str
    """Ends in what was lost: `Cart.add`, or `Cart.add.count` for a parameter."""
    exposure: Exposure
    was_deprecated: bool = False
    uses: int = 0
    """How often base used it."""
    use_left: UseLeft | None = None
    announced_by: str = ""
    """A regular expression for other words with which a message tells of it."""
