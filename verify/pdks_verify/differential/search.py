"""One language's search, from seeds to a few small, steady differences."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from pdks_core.text import counted
from pdks_verify.differential.difference import Difference, DifferenceKind
from pdks_verify.differential.evidence import with_definitions
from pdks_verify.differential.exploration import Exploration
from pdks_verify.differential.language import SearchLanguage
from pdks_verify.differential.ranking import Ranker, most_telling
from pdks_verify.differential.schedule import Schedule, schedule_for
from pdks_verify.differential.script import Realism
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.differential.shrinking import is_steady, shrink, with_its_history
from pdks_verify.differential.wording import Candidate, SearchResult, candidate_of, folded_candidate
from pdks_verify.differential.workers import Workers, start_workers
from pdks_verify.execution.budget_reasons import left_for_lack_of_time
from pdks_verify.sandbox.session import SessionEndedError

_MOST_SHRUNK, _MOST_CONFIRMED, _MOST_EXPECTED, _MOST_CANDIDATES = 12, 6, 3, 4
_MOST_RANKED = 60
_NO_INPUT = "no input was found that runs it on both sides"


@dataclass
class DifferentialSearch:
    """Explores one language's inputs, then shrinks and confirms the differences."""

    search: SearchContext
    language: SearchLanguage
    surprising: list[Difference] = field(default_factory=list)
    expected: list[Difference] = field(default_factory=list)
    is_repeatable: bool = False
    """It ran to its end, or had a fair share of the machine for all of its time."""

    async def run(self) -> SearchResult:
        search, context = self.search, self.search.context
        async with start_workers(context.executor, self.language) as workers:
            exploration = Exploration(self.language, workers, search.random("differential"))
            ranker = Ranker(
                self.language.changed_symbols, context.intent, exploration.own, exploration.unchanged
            )
            troubles = ["the rest of the search: the process that ran the project's code ended"]
            with suppress(SessionEndedError):
                schedule = await self._explore(exploration, ranker)
                is_sifted = not exploration.examples or await search.in_time(
                    self._sift(workers, exploration, ranker), schedule.confirming
                )
                troubles = [] if is_sifted else ["some differences, for lack of time to confirm them"]
                self.is_repeatable = self._is_repeatable(workers, exploration, bool(is_sifted))
        compared = [changed for changed in self.language.changed_symbols if exploration.compared[changed]]
        ending = "" if exploration.is_exhausted or not compared else ", until its time was up"
        reached = counted(len(compared), "changed function")
        did = f"{counted(workers.runs, 'input')} on base and head, reaching {reached}"
        return SearchResult(
            candidates=self._candidates(ranker),
            did=did + ending,
            not_reached=[*troubles, *self._missed(exploration)],
            compared=sorted(with_definitions(exploration.compared_spots, self.language.changed_symbols)),
        )

    def _is_repeatable(self, workers: Workers, exploration: Exploration, is_sifted: bool) -> bool:
        if workers.met_machine_fault or self.language.unread or not self.language.has_all_seeds:
            return False
        if exploration.is_exhausted and is_sifted and not workers.has_cut_runs:
            return True
        return is_sifted and bool(exploration.compared_spots) and not self.search.budget.is_starved()

    async def _explore(self, exploration: Exploration, ranker: Ranker) -> Schedule:
        """Run the seeds and their variations, and return the schedule that the machine's pace allows."""
        budget = self.search.budget
        first = schedule_for(budget.seconds)

        async def seed() -> None:
            await exploration.start(
                await self.language.seeds(),
                lambda: budget.left(first.seeding if exploration.has_a_foothold else first.exploring),
            )

        await self.search.in_time(seed(), first.last_answer)
        paced = schedule_for(budget.seconds, budget.processor_share(), await self.language.proof_seconds())

        def left_for_varying() -> float:
            if left := budget.left(paced.exploring):
                return left
            has_a_surprise = any(map(ranker.is_a_surprise, exploration.examples.values()))
            return 0 if has_a_surprise else budget.left(paced.exploring_in_vain)

        await self.search.in_time(exploration.go_on(left_for_varying), paced.last_answer)
        # Slow seeds must not leave their own differences unconfirmed.
        return paced if budget.left(paced.last_answer) else first

    async def _sift(self, workers: Workers, exploration: Exploration, ranker: Ranker) -> bool:
        for difference in exploration.promised[:2]:
            if await is_steady(workers, difference):
                self.surprising.append(difference)
        found = [each for each in exploration.examples.values() if ranker.blamed(each)]
        unexplained = list(filter(ranker.is_a_surprise, found))
        fresh = (it for it in self._covered_first(ranker, unexplained) if not self._is_told(ranker, it))
        for difference in islice(fresh, _MOST_SHRUNK):
            if small := await self._confirmed(workers, ranker, difference):
                self.surprising.append(small)
            if len(self.surprising) >= _MOST_CONFIRMED:
                break
        explained = [it for it in found if ranker.explanation(it) and not _is_a_chance_gain(it)]
        far = [it for it in explained if self.language.is_far_from(it.pair.script, ranker.own)]
        for difference in most_telling(ranker, far or explained, _MOST_EXPECTED):
            small = await shrink(
                self.language,
                workers,
                difference,
                lambda it: bool(ranker.blamed(it) and ranker.explanation(it)),
            )
            if await is_steady(workers, small):
                self.expected.append(small)
        return True

    def _is_told(self, ranker: Ranker, difference: Difference) -> bool:
        """Return whether a confirmed difference has the same cause, and no weaker a promise."""
        promise = self.language.promise
        alike = (it for it in self.surprising if ranker.share_a_cause(it, difference))
        return any(promise(it) or not promise(difference) for it in alike)

    async def _confirmed(self, workers: Workers, ranker: Ranker, difference: Difference) -> Difference | None:
        small = await shrink(self.language, workers, difference, partial(_is_as_telling, ranker, difference))
        if ranker.explanation(small):
            return None
        if await is_steady(workers, small):
            return small
        whole = difference.kind is not DifferenceKind.HANG and await with_its_history(
            self.language, workers, difference
        )
        if not whole:
            return None
        small = await shrink(
            self.language, workers, whole, partial(_is_as_telling, ranker, whole), alone=True
        )
        is_kept = ranker.blamed(small) and not ranker.explanation(small) and await is_steady(workers, small)
        return small if is_kept else None

    def _covered_first(self, ranker: Ranker, differences: list[Difference]) -> list[Difference]:
        """Order them by how telling they are, but those that the author's word covers before the others."""
        covered = [it for it in differences if self.language.is_covered(it.pair.script)]
        others = [it for it in differences if not self.language.is_covered(it.pair.script)]
        return [*most_telling(ranker, covered, _MOST_RANKED), *most_telling(ranker, others, _MOST_RANKED)]

    def _candidates(self, ranker: Ranker) -> list[Candidate]:
        """Keep one difference for each cause, and word each as a claim."""
        promised = [each for each in self.surprising if self.language.promise(each) and ranker.blamed(each)]
        by_cause: list[Difference] = []
        for difference in (*promised, *self._covered_first(ranker, self.surprising)):
            if ranker.blamed(difference) and not any(ranker.share_a_cause(it, difference) for it in by_cause):
                by_cause.append(difference)
        chosen = _with_one_odd_at_most(ranker, by_cause)
        candidates = [candidate_of(self.language, ranker, each) for each in chosen[:_MOST_CANDIDATES]]
        plainest = sorted(
            self.expected, key=lambda it: (it.pair.script.realism, it.dialect.is_size(it.facet))
        )
        return candidates + ([folded_candidate(self.language, ranker, plainest)] if plainest else [])

    def _missed(self, exploration: Exploration) -> list[str]:
        reached = {
            changed.place for changed in self.language.changed_symbols if exploration.compared[changed]
        }
        ran = frozenset(exploration.unchanged).union(*(each.hits for each in exploration.examples.values()))
        missed, unreached = [], []
        for changed in (changed for changed in self.language.changed_symbols if not changed.is_new):
            if changed.is_at_place and changed.place in reached:
                continue
            if not exploration.compared[changed]:
                if changed in exploration.refusals or exploration.is_exhausted:
                    missed.append(f"{changed.symbol} ({exploration.refusals.get(changed, _NO_INPUT)})")
                else:
                    unreached.append(changed.symbol)
            elif lines := sorted(line for _, line in changed.edited - ran):
                missed.append(f"{changed.symbol}, line {', '.join(map(str, lines))} (no input got there)")
        return missed + left_for_lack_of_time(unreached) + left_for_lack_of_time(self.language.unread)


def _with_one_odd_at_most(ranker: Ranker, differences: list[Difference]) -> list[Difference]:
    """Keep, last, one difference on an odd input, if no likelier input accuses its line."""
    likely = [it for it in differences if it.pair.script.realism is not Realism.ODD]
    accused = list(map(ranker.blamed, likely))
    return likely + [it for it in differences if ranker.blamed(it) not in accused][:1]


def _is_a_chance_gain(difference: Difference) -> bool:
    """Return whether head merely accepts what no caller is known to pass."""
    return difference.kind is DifferenceKind.ACCEPTED and difference.pair.script.realism > Realism.ALIKE


def _is_as_telling(ranker: Ranker, first: Difference, smaller: Difference) -> bool:
    """Return whether the smaller difference may take the first one's place.

    If the same result is accounted for once a step is gone, that step only made it look new.
    """
    is_same = first.kind is DifferenceKind.VALUE and (smaller.was, smaller.now) == (first.was, first.now)
    only_lost_steps = is_same and set(smaller.pair.script.steps) < set(first.pair.script.steps)
    return bool(ranker.blamed(smaller)) and (only_lost_steps or not ranker.explanation(smaller))
