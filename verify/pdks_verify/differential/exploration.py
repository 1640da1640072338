"""Vary the scripts that come closest to the changed lines, and keep an example of each kind of difference."""

import asyncio
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

from pdks_verify.differential.difference import Difference, contrast_of
from pdks_verify.differential.evidence import compared_spots
from pdks_verify.differential.script import ChangedSymbol, Pair, Script, SearchLanguage, Spot
from pdks_verify.differential.workers import Workers

_ROUND = 96
_MOST_INPUTS = math.inf
"""Tests lower it, so that a count ends their searches and the clock does not."""
_MOST_PER_FOCUS = 250
_SEEDS_PER_FOCUS = 60
_FIRST_FOLLOWED_UP = 2
_LEAST_PATIENCE, _PATIENCE_PER_PARENT, _MOST_PATIENCE = 200, 60, 8000
_SLOW_SECONDS = 0.04
_COST_OF_A_TIMEOUT = 100
"""In inputs, against the patience."""


@dataclass
class Parent:
    pair: Pair
    promise: float
    picked: int = 0


class Exploration:
    def __init__(self, language: SearchLanguage, workers: Workers, random: Random) -> None:
        self._language, self._workers, self._random = language, workers, random
        self._parents: dict[ChangedSymbol, list[Parent]] = {focus: [] for focus in language.focuses}
        self._focuses_at: dict[Spot, list[int]] = {}
        for number, focus in enumerate(language.focuses):
            for spot in focus.spots | ({focus.near} if focus.near else set()):
                self._focuses_at.setdefault(spot, []).append(number)
        self._edited = frozenset[Spot]().union(*(focus.edited for focus in language.focuses))
        self._old_edited = frozenset[Spot]().union(*(focus.old_edited for focus in language.focuses))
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
                near = self._focuses_near(run.reached)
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

    def cause(self, contrast: Difference) -> Hashable:
        error = contrast.after.error
        lines = (contrast.hits & self._edited, contrast.old_hits & self._old_edited)
        return contrast.manner, error.frames[-1:] if error else lines, bool(contrast.after.variable)

    def _focuses_near(self, spots: Iterable[Spot]) -> list[ChangedSymbol]:
        numbers = {number for spot in spots for number in self._focuses_at.get(spot, ())}
        return [self._language.focuses[number] for number in sorted(numbers)]

    def _offspring(self) -> Script | None:
        reached = [focus for focus, parents in self._parents.items() if parents]
        if not reached:
            return None
        focus = self._random.choice(reached)
        rivals = self._random.choices(self._parents[focus], k=4)
        parent = max(rivals, key=lambda it: it.promise / (8 + it.picked))
        parent.picked += 1
        scripts = (self._language.vary(parent.pair, focus, self._random) for _ in range(5))
        return next((script for script in scripts if script and script.steps not in self._tried), None)

    async def _run(self, scripts: Iterable[Script]) -> list[Pair]:
        fresh = {
            script.steps: script for script in reversed(list(scripts)) if script.steps not in self._tried
        }
        self._tried.update(fresh)
        return await self._workers.compare(list(reversed(fresh.values())))

    def _learn(self, pair: Pair) -> None:
        contrast = contrast_of(pair)
        self.compared_spots |= compared_spots(pair)
        self._since_news += _COST_OF_A_TIMEOUT * (pair.base.ran_out or pair.head.ran_out)
        is_news = contrast is not None and self._keep(contrast)
        if contrast is None:
            self.unchanged.update(pair.head.hits)
        if is_news:
            self._follow_ups += self._language.round_trips(pair)
        for focus in self._focuses_near(pair.head.hits):
            parents = self._parents[focus]
            path, old_path = pair.head.hits & focus.spots, pair.base.hits & focus.old_spots
            if pair.head.ran_out or (not path and focus.near not in pair.head.hits):
                continue
            self.compared[focus] += bool(path) and not pair.base.errors
            feature = (focus.place, path, old_path, bool(pair.base.errors), pair.script.realism > 1)
            is_new_path = feature not in self._features
            self._features.add(feature)
            is_seed = not pair.script.edits and len(parents) < _SEEDS_PER_FOCUS
            if (is_seed or is_new_path or is_news) and len(parents) < _MOST_PER_FOCUS:
                if len(parents) < _FIRST_FOLLOWED_UP:
                    self._follow_ups += self._language.round_trips(pair)
                if is_seed and (is_new_path or len(parents) < _FIRST_FOLLOWED_UP):
                    self._follow_ups += self._language.at_boundaries(pair.script)
                parents.append(Parent(pair, _promise(pair, focus)))
                self._since_news = 0

    def _keep(self, contrast: Difference) -> bool:
        script = contrast.pair.script
        if script.is_own:
            self.own.append(contrast)
        elif not script.edits and self._language.promise(contrast):
            self.promised.append(contrast)
        cause = self.cause(contrast)
        known = self.examples.get(cause)
        if known is None or self._awkwardness(script) < self._awkwardness(known.pair.script):
            self.examples[cause] = contrast
        return known is None

    def _awkwardness(self, script: Script) -> tuple[bool, int, int]:
        return not self._language.is_covered(script), script.realism, script.size + 30 * script.edits


def _promise(pair: Pair, focus: ChangedSymbol) -> float:
    """How likely a script's variations are to tell something, for what they cost."""
    closeness = 3 if pair.head.hits & focus.edited or pair.base.hits & focus.old_edited else 1
    burdens = (
        1 + pair.script.size / 400,
        1 + pair.script.edits / 2,
        1 + 2 * bool(pair.base.errors),
        1 + max(pair.script.realism - 1, 0),
        1 + 10 * (pair.head.seconds > _SLOW_SECONDS),
    )
    promise = float(closeness)
    for burden in burdens:
        promise /= burden
    return promise
