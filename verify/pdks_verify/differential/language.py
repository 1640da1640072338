"""What a language supplies to the differential search: a required core, and extras with defaults."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from random import Random
from typing import Protocol, runtime_checkable

from pdks_verify.claims import ProofFile, Quote
from pdks_verify.differential.dialect import Dialect
from pdks_verify.differential.difference import Difference
from pdks_verify.differential.script import ChangedSymbol, Pair, Script, Side
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.runners.runner import Invocation


class SearchLanguage(ABC):
    """Makes, varies and runs one language's scripts for one search."""

    dialect: Dialect
    unread: Sequence[str] = ()
    """What there was no time to read for changed symbols and seeds."""
    has_all_seeds = True
    """Whether `seeds` gave all that it would on a quiet machine."""
    is_slow_to_load = False
    """Whether a worker costs so much to start that there should be no more of them than cores."""

    @property
    @abstractmethod
    def changed_symbols(self) -> Sequence[ChangedSymbol]:
        """Return the functions and members that the search should reach."""

    @abstractmethod
    def worker(self, side: Side, hash_seed: int = 0) -> Invocation:
        """Return a command that answers requests on `$PDKS_CHANNEL`, as `workers.py` makes them.

        `hash_seed` should fix whatever the language leaves to chance, such as the order of a set.
        """

    @abstractmethod
    async def seeds(self) -> list[Script]:
        """Return the scripts that the search starts from."""

    @abstractmethod
    def vary(self, pair: Pair, changed: ChangedSymbol, random: Random) -> Script | None:
        """Return a variation of a script that reached the changed symbol, or that might."""

    @abstractmethod
    def expression(self, difference: Difference) -> str:
        """Return what differs, as code with no scaffolding. The title shortens it."""

    @abstractmethod
    def proof(self, difference: Difference, symbol: str) -> ProofFile:
        """Return a test that passes on base and fails on head. Of a value, assert `difference.part`."""

    def excerpts(self, pair: Pair) -> Iterable[Script]:
        """Return the parts of a seed that concern the change."""
        return [pair.script]

    def neighbours(self, pair: Pair, changed: ChangedSymbol) -> Iterable[Script]:
        """Return the variations that must not be left to chance, the likeliest to matter first."""
        return ()

    def suggested(self, script: Script, changed: ChangedSymbol) -> Iterable[Script]:
        """Return the few variations of a seed that the changed code itself points to. They run first."""
        return ()

    async def proof_seconds(self) -> float:
        """Return how long one run of a proof is likely to take, where the runner may be slow to start."""
        return 0

    def round_trips(self, pair: Pair) -> Iterable[Script]:
        """Return scripts that copy or serialise what this one made, and read it back."""
        return ()

    def is_covered(self, script: Script) -> bool:
        """Return whether the author's promise of the same behaviour, if there is one, covers this input."""
        return True

    def is_far_from(self, script: Script, own: Sequence[Difference]) -> bool:
        """Return whether the input has nothing in common with those of the change's own tests."""
        return False

    def at_boundaries(self, script: Script) -> Iterable[Script]:
        """Return more inputs that the promise covers, where it does not cover them all."""
        return ()

    def joined(self, first: Script, second: Script) -> Iterable[Script]:
        """Return scripts that run one after the other, to show what the first leaves behind."""
        return ()

    def simpler(self, difference: Difference) -> Iterable[Script]:
        """Return smaller scripts that may show the same difference."""
        return ()

    def promise(self, difference: Difference) -> Quote | None:
        """Return a documented example or a type, still in the tree, that the new result contradicts."""
        return None

    def doubt(self, difference: Difference) -> str:
        """Return why the difference may be internal, and so not what a refactor promises to keep."""
        return ""


@runtime_checkable
class Searchable(Protocol):
    """The part of a language that the differential probe uses."""

    name: str

    def differential(self, search: SearchContext) -> SearchLanguage | None: ...
