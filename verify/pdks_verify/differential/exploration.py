"""Vary the scripts that come closest to the changed lines, and keep an example of each kind of difference."""

import asyncio
import math
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

from pdks_verify.differential.difference import Difference, difference_of
from pdks_verify.differential.evidence import compared_spots
from pdks_verify.differential.language import SearchLanguage
from pdks_verify.differential.script import ChangedSymbol, Pair, Realism, Script, Spot
from pdks_verify.differential.workers import Workers

_ROUND = 96
_MOST_INPUTS = math.inf
"""Tests lower it, so that a count ends their searches and the clock does not."""
_MOST_PER_SYMBOL = 250
_SEEDS_PER_SYMBOL = 60
_FIRST_FOLLOWED_UP = 2
_LEAST_PATIENCE, _PATIENCE_PER_PARENT, _MOST_PATIENCE = 400, 100, 12000
_PATIENCE_FOR_UNRUN_LINES = 3
"""Times the usual patience, while some edited line has not run."""
_SWEPT_PER_SYMBOL, _NEIGHBOURS_PER_TURN = 12, 8
_MOST_STRAYS, _LARGEST_STRAY = 40, 600
_SLOW_SECONDS = 0.04
_MOST_TIMEOUTS = 4
"""Among a script's variations, after which its planned ones are given up."""
_COST_OF_A_TIMEOUT = 100
"""In inputs, against the patience."""


@dataclass
class Parent:
    """A script that reached a changed symbol, and from which others are varied."""

    pair: Pair
    promise: float
    picked: int = 0
    timeouts: int = 0
    """Of its variations, each of which costs as much as a hundred others."""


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
        self._telling = self._edited.union(*(it.edited_branches for it in language.changed_symbols))
        self._old_edited = frozenset[Spot]().union(
            *(changed.old_edited for changed in language.changed_symbols)
        )
        self._tried: set[tuple[str, ...]] = set()
        self._features: set[Hashable] = set()
        self._follow_ups: list[Script] = []
        self._suggested: list[Script] = []
        self._sweeps: deque[tuple[Parent, Iterator[Script]]] = deque()
        """The neighbours that are still to be tried, of each parent that took a new path."""
        self._parent_of: dict[tuple[str, ...], Parent] = {}
        """Of the scripts that are bred and not yet learnt from."""
        self._swept = Counter[ChangedSymbol]()
        self._strays: list[Parent] = []
        """Seeds that reached nothing changed. Another argument may take them there."""
        self._unrun = set(self._edited).difference(
            *(it.spots for it in language.changed_symbols if it.is_new)
        )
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
        self._seeds: list[Script] = []
        """Those that have not run yet. If they are slow, the last of them run among the variations."""
        self._is_started = False

    @property
    def has_a_foothold(self) -> bool:
        return any(self._parents.values())

    async def start(self, seeds: Sequence[Script], has_time: Callable[[], float]) -> None:
        self._seeds = list(seeds)
        while self._seeds and has_time():
            await self._run_seeds(_ROUND)
        self._is_started = True

    async def _run_seeds(self, count: int) -> None:
        seeds, self._seeds = self._seeds[:count], self._seeds[count:]
        pairs = await self._workers.compare(seeds, detailed=True)
        for run in (pair.head for pair in pairs if pair.head.refused):
            near = self._symbols_near(run.reached)
            self.refusals |= {it: run.refused for it in near if not it.spots.isdisjoint(run.reached)}
        strays = (Parent(pair, 1) for pair in pairs if _is_a_stray(pair))
        self._strays += islice(strays, _MOST_STRAYS - len(self._strays))
        excerpts = [(part, pair) for pair in pairs for part in self._language.excerpts(pair)]
        whole = [pair for part, pair in excerpts if part is pair.script and part.steps not in self._tried]
        self._tried.update(pair.script.steps for pair in whole)
        for pair in (*whole, *await self._run(part for part, _ in excerpts)):
            self._learn(pair)
        await self._run_suggested()

    async def _run_suggested(self) -> None:
        """Run some now, as slow seeds may leave no time for variations, and keep the rest for later."""
        fresh = list({it.steps: it for it in self._suggested if it.steps not in self._tried}.values())
        self._suggested = []
        self._follow_ups += fresh[_ROUND // 3 :]
        for pair in await self._run(fresh[: _ROUND // 3]):
            self._learn(pair)

    async def go_on(self, has_time: Callable[[], float]) -> None:
        scripts: list[Script] = []
        while has_time():
            if self._has_nothing_new() or len(self._tried) >= _MOST_INPUTS:
                self.is_exhausted = self._is_started and not self._seeds
                return
            if self._seeds:
                await self._run_seeds(_ROUND // 3)
            self._since_news += _ROUND
            # The next round is bred while this one runs, and before it is learnt from, whichever ends first.
            pairs, scripts = await asyncio.gather(self._run(scripts), self._breed())
            for pair in pairs:
                self._learn(pair)

    def _has_nothing_new(self) -> bool:
        """Return whether every planned input was tried, and chance has long reached nothing new."""
        parents = sum(map(len, self._parents.values()))
        if self._seeds or self._sweeps or self._follow_ups:
            return False
        patience = min(_LEAST_PATIENCE + _PATIENCE_PER_PARENT * parents, _MOST_PATIENCE)
        patience *= _PATIENCE_FOR_UNRUN_LINES if self._unrun else 1
        return not (parents or self._strays) or self._since_news > patience

    async def _breed(self) -> list[Script]:
        scripts, self._follow_ups = self._follow_ups[: _ROUND // 3], self._follow_ups[_ROUND // 3 :]
        planned = len(scripts) + _ROUND // 3
        while self._sweeps and len(scripts) < planned:
            await asyncio.sleep(0)
            parent, sweep = self._sweeps.popleft()
            if parent.timeouts < _MOST_TIMEOUTS and (turn := list(islice(sweep, _NEIGHBOURS_PER_TURN))):
                fresh = [script for script in turn if script.steps not in self._tried]
                scripts += fresh
                self._parent_of |= {script.steps: parent for script in fresh}
                self._sweeps.append((parent, sweep))
                self._since_news = min(self._since_news, _LEAST_PATIENCE - _ROUND)
        for _ in range(_ROUND - len(scripts)):
            await asyncio.sleep(0)
            scripts += filter(None, [self._offspring()])
        return scripts

    def cause(self, difference: Difference) -> Hashable:
        error = difference.after.error
        lines = (difference.hits & self._telling, difference.old_hits & self._old_edited)
        return difference.manner, error.frames[-1:] if error else lines, bool(difference.after.variable)

    def _symbols_near(self, spots: Iterable[Spot]) -> list[ChangedSymbol]:
        numbers = {number for spot in spots for number in self._symbols_at.get(spot, ())}
        return [self._language.changed_symbols[number] for number in sorted(numbers)]

    def _offspring(self) -> Script | None:
        reached = [changed for changed, parents in self._parents.items() if parents]
        unreached = [it for it, parents in self._parents.items() if not (parents or it.is_new)]
        if unreached and self._strays and (not reached or self._random.random() < 0.1):
            changed, family = self._random.choice(unreached), self._strays
        elif reached:
            family = self._parents[changed := self._random.choice(reached)]
        else:
            return None
        rivals = self._random.choices(family, k=4)
        parent = max(rivals, key=lambda it: it.promise / (8 + it.picked))
        if parent.timeouts and self._random.random() > 1 / (1 + parent.timeouts) ** 2:
            return None
        parent.picked += 1
        scripts = (self._language.vary(parent.pair, changed, self._random) for _ in range(5))
        script = next((it for it in scripts if it and it.steps not in self._tried), None)
        if script:
            self._parent_of[script.steps] = parent
        return script

    async def _run(self, scripts: Iterable[Script]) -> list[Pair]:
        fresh = {
            script.steps: script for script in reversed(list(scripts)) if script.steps not in self._tried
        }
        self._tried.update(fresh)
        return await self._workers.compare(list(reversed(fresh.values())))

    def _learn(self, pair: Pair) -> None:
        difference = difference_of(pair, self._language.dialect)
        self.compared_spots |= compared_spots(pair)
        self._unrun -= pair.head.hits
        timeouts = self._count_timeouts(pair)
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
            outcome = (feature, self._outcome(pair))
            is_new_outcome = outcome not in self._features
            self._features |= {feature, outcome}
            if is_new_outcome or is_news:
                self._since_news = 0
            if is_new_path and not pair.script.edits:
                self._suggested += self._language.suggested(pair.script, changed)
            is_seed = not pair.script.edits and len(parents) < _SEEDS_PER_SYMBOL
            if (is_seed or is_new_path or is_news) and len(parents) < _MOST_PER_SYMBOL:
                if len(parents) < _FIRST_FOLLOWED_UP:
                    self._follow_ups += self._language.round_trips(pair)
                if is_seed and (is_new_path or len(parents) < _FIRST_FOLLOWED_UP):
                    self._follow_ups += self._language.at_boundaries(pair.script)
                parents.append(Parent(pair, _promise(pair, changed), timeouts=timeouts))
                if is_new_path and not pair.base.errors and pair.script.realism <= Realism.ALIKE:
                    self._sweep(parents[-1], changed)
                self._since_news = 0

    def _count_timeouts(self, pair: Pair) -> int:
        """Charge the script's parent if it was cut, and return the count, which the script inherits."""
        parent = self._parent_of.pop(pair.script.steps, None)
        if pair.base.is_cut or pair.head.is_cut:
            self._since_news += _COST_OF_A_TIMEOUT
            if parent:
                parent.timeouts += 1 if pair.base.seen and pair.head.seen else _MOST_TIMEOUTS
        return parent.timeouts if parent else 0

    def _sweep(self, parent: Parent, changed: ChangedSymbol) -> None:
        if self._swept[changed] < _SWEPT_PER_SYMBOL and not changed.is_new:
            self._swept[changed] += 1
            self._sweeps.append((parent, iter(self._language.neighbours(parent.pair, changed))))

    def _outcome(self, pair: Pair) -> Hashable:
        """Return the type of the script's result on head, or where it raised."""
        for seen in pair.head.seen[: len(pair.script.steps)][-1:]:
            if seen.error:
                return seen.error.frames[-1:]
            return [*map(self._language.dialect.shape, seen.facets.values()), ""][0]
        return None

    def _keep(self, difference: Difference) -> bool:
        script = difference.pair.script
        if script.is_own:
            self.own.append(difference)
        elif not script.edits and self._language.promise(difference):
            self.promised.append(difference)
        cause = self.cause(difference), self._language.is_far_from(script, self.own)
        known = self.examples.get(cause)
        if known is None or self._awkwardness(script) < self._awkwardness(known.pair.script):
            self.examples[cause] = difference
        return known is None

    def _awkwardness(self, script: Script) -> tuple[bool, int, int]:
        return not self._language.is_covered(script), script.realism, script.size + 30 * script.edits


def _is_a_stray(pair: Pair) -> bool:
    is_whole = pair.base.seen and not pair.base.errors
    return bool(is_whole) and not pair.head.hits and pair.script.size <= _LARGEST_STRAY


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
