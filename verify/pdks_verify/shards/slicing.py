"""Which shard does which work. Every shard works the same answer out alone."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from pdks_core.digest import digest
from pdks_core.errors import PdksError

Item = TypeVar("Item")
MOST_SHARDS = 256


@dataclass(frozen=True)
class Shard:
    """One of the slices that a run is split into. The default is the whole run."""

    number: int = 1
    of: int = 1

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]) <= MOST_SHARDS:
            raise PdksError(
                f"{text!r} is not a shard.", f"Write K/N, with K from 1 to N and N at most {MOST_SHARDS}."
            )
        return cls(int(match[1]), int(match[2]))

    def turns(self, items: Iterable[Item], after: int = 0) -> list[Item]:
        """Return this shard's items, when they are dealt out in turn following `after` others."""
        return [item for place, item in enumerate(items, after) if place % self.of == self.number - 1]

    def share(self, weights: Mapping[str, int]) -> set[str]:
        """Return this shard's parts, shared out evenly by weight.

        A part stays put as others come and go, since its shard has its replies cached.
        """
        loads, own = [0] * self.of, set()
        even = -(-sum(weights.values()) // self.of)
        for part in sorted(weights, key=lambda part: (-weights[part], digest(part))):
            liked = sorted(range(self.of), key=lambda shard: digest(part, shard))
            with_room = (shard for shard in liked if loads[shard] + weights[part] <= even)
            chosen = next(with_room, min(liked, key=loads.__getitem__))
            loads[chosen] += weights[part]
            if chosen == self.number - 1:
                own.add(part)
        return own
