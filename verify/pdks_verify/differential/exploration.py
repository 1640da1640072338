"""Vary the scripts that come closest to the changed lines, and keep an example of each kind of difference."""

import asyncio
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

from pdks_verify.differential.difference import Difference, difference_of
from pdks_verify.differential.evidence import compared_spots
from pdks_verify.differential.language import SearchLanguage
from pdks_verify.differential.script import ChangedSymbol, Pair, Script, Spot
from pdks_verify.differential.workers import Workers

_ROUND = 96
_MOST_INPUTS = math.inf
"""Tests lower it, so that a count ends their searches and the clock does not."""
_MOST_PER_SYMBOL = 250
_SEEDS_PER_SYMBOL = 60
_FIRST_FOLLOWED_UP = 2
_LEAST_PATIENCE, _PATIENCE_PER_PARENT, _MOST_PATIENCE = 200, 60, 8000
_SLOW_SECONDS = 0.04
_COST_OF_A_TIMEOUT = 100
"""In inputs, against the patience."""


@dataclass
class Parent:
    """A script that reached a changed symbol, and from which others are varied."""

    pair: Pair
    promise: float
    picked: int = 0


class Exploration:
    """Runs the seeds and their variations, and keeps an example of each kind of difference."""

    def __init__(self, language: SearchLanguage, workers: Workers, random: Random) -> None:
        self._language, self._workers, self._random = language, workers, random
        self._parents: dict[ChangedSymbol, list[Parent]] = {
            changed: [] for changed in language.changed_symbols
        }
        self._symbols_at: dict[Spot, list[int]] = {}
        for number, changed in enumerate(language.changed_symbols):
            for spot in changed.spots | ({changed.near} if changed.near else set()):
                self._symbols_at.setdefault(spot, []).append(number)
        self._edited = frozenset[Spot]().union(*(changed.edited for changed in language.changed_symbols))
        self._old_edited = frozenset[Spot]().union(
            *(changed.old_edited for changed in language.changed_symbols)
        )
        self._tried: set[tuple[str, ...]] = set()
        self._features: set[Hashable] = set()
        self._follow_ups: list[Script] = []
        self._since_news = 0
        self.examples: dict[Hashable, Difference] = {}
        self.own: list[Difference] = []
        """Those that the change's own tests and examples show."""
        self.promised: list[Difference] = []
        self.unchanged = Counter[Spot]()
        """How many scripts ran each line and showed no difference."""
        self.compared = Counter[ChangedSymbol]()
        self.compared_spots: set[Spot] = set()
        self.refusals: dict[ChangedSymbol, str] = {}
        self.is_exhausted = False
        self._is_fully_seeded = False

    @property
    def has_a_foothold(self) -> bool:
        return any(self._parents.values())

    async def start(self, seeds: Sequence[Script], has_time: Callable[[], float]) -> None:
        for start in range(0, len(seeds), _ROUND):
            if not has_time():
                return
            pairs = await self._workers.compare(seeds[start : start + _ROUND], detailed=True)
            for run in (pair.head for pair in pairs if pair.head.refused):
                near = self._symbols_near(run.reached)
                self.refusals |= {it: run.refused for it in near if not it.spots.isdisjoint(run.reached)}
            excerpts = [part for pair in pairs for part in self._language.excerpts(pair)]
            for pair in await self._run(excerpts):
                self._learn(pair)
        self._is_fully_seeded = True

    async def go_on(self, has_time: Callable[[], float]) -> None:
        scripts: list[Script] = []
        while has_time():
            parents = sum(map(len, self._parents.values()))
            patience = min(_LEAST_PATIENCE + _PATIENCE_PER_PARENT * parents, _MOST_PATIENCE)
            if not parents or self._since_news > patience or len(self._tried) >= _MOST_INPUTS:
                self.is_exhausted = self._is_fully_seeded
                return
            self._since_news += _ROUND
            # The next round is bred while this one runs, and before it is learnt from, whichever ends first.
            pairs, scripts = await asyncio.gather(self._run(scripts), self._breed())
            for pair in pairs:
                self._learn(pair)

    async def _breed(self) -> list[Script]:
        scripts, self._follow_ups = self._follow_ups[: _ROUND // 3], self._follow_ups[_ROUND // 3 :]
        for _ in range(_ROUND - len(scripts)):
            await asyncio.sleep(0)
            scripts += filter(None, [self._offspring()])
        return scripts

    def cause(self, difference: Difference) -> Hashable:
        error = difference.after.error
        lines = (difference.hits & self._edited, difference.old_hits & self._old_edited)
        return difference.manner, error.frames[-1:] if error else lines, bool(difference.after.variable)

    def _symbols_near(self, spots: Iterable[Spot]) -> list[ChangedSymbol]:
        numbers = {number for spot in spots for number in self._symbols_at.get(spot, ())}
        return [self._language.changed_symbols[number] for number in sorted(numbers)]

    def _offspring(self) -> Script | None:
        reached = [changed for changed, parents in self._parents.items() if parents]
        if not reached:
            return None
        changed = self._random.choice(reached)
        rivals = self._random.choices(self._parents[changed], k=4)
        parent = max(rivals, key=lambda it: it.promise / (8 + it.picked))
        parent.picked += 1
        scripts = (self._language.vary(parent.pair, changed, self._random) for _ in range(5))
        return next((script for script in scripts if script and script.steps not in self._tried), None)

    async def _run(self, scripts: Iterable[Script]) -> list[Pair]:
        fresh = {
            script.steps: script for script in reversed(list(scripts)) if script.steps not in self._tried
        }
        self._tried.update(fresh)
        return await self._workers.compare(list(reversed(fresh.values())))

    def _learn(self, pair: Pair) -> None:
        difference = difference_of(pair, self._language.dialect)
        self.compared_spots |= compared_spots(pair)
        if pair.base.ran_out or pair.head.ran_out:
            self._since_news += _COST_OF_A_TIMEOUT
        is_news = difference is not None and self._keep(difference)
        if difference is None:
            self.unchanged.update(pair.head.hits)
        if is_news:
            self._follow_ups += self._language.round_trips(pair)
        for changed in self._symbols_near(pair.head.hits):
            parents = self._parents[changed]
            path, old_path = pair.head.hits & changed.spots, pair.base.hits & changed.old_spots
            if pair.head.ran_out or (not path and changed.near not in pair.head.hits):
                continue
            if path and not pair.base.errors:
                self.compared[changed] += 1
            feature = (changed.place, path, old_path, bool(pair.base.errors), pair.script.realism > 1)
            is_new_path = feature not in self._features
            self._features.add(feature)
            is_seed = not pair.script.edits and len(parents) < _SEEDS_PER_SYMBOL
            if (is_seed or is_new_path or is_news) and len(parents) < _MOST_PER_SYMBOL:
                if len(parents) < _FIRST_FOLLOWED_UP:
                    self._follow_ups += self._language.round_trips(pair)
                if is_seed and (is_new_path or len(parents) < _FIRST_FOLLOWED_UP):
                    self._follow_ups += self._language.at_boundaries(pair.script)
                parents.append(Parent(pair, _promise(pair, changed)))
                self._since_news = 0

    def _keep(self, difference: Difference) -> bool:
        script = difference.pair.script
        if script.is_own:
            self.own.append(difference)
        elif not script.edits and self._language.promise(difference):
            self.promised.append(difference)
        cause = self.cause(difference)
        known = self.examples.get(cause)
        if known is None or self._awkwardness(script) < self._awkwardness(known.pair.script):
            self.examples[cause] = difference
        return known is None

    def _awkwardness(self, script: Script) -> tuple[bool, int, int]:
        return not self._language.is_covered(script), script.realism, script.size + 30 * script.edits


def _promise(pair: Pair, changed: ChangedSymbol) -> float:
    """Return how likely a script's variations are to tell something, for what they cost."""
    closeness = 3 if pair.head.hits & changed.edited or pair.base.hits & changed.old_edited else 1
    burdens = (
        1 + pair.script.size / 400,
        1 + pair.script.edits / 2,
        3 if pair.base.errors else 1,
        1 + max(pair.script.realism - 1, 0),
        11 if pair.head.seconds > _SLOW_SECONDS else 1,
    )
    promise = float(closeness)
    for burden in burdens:
        promise /= burden
    return promise
