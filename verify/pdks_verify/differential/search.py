"""One language's search, from seeds to a few small, steady differences."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from pdks_core.text import counted
from pdks_verify.differential.difference import Difference, DifferenceKind
from pdks_verify.differential.evidence import with_definitions
from pdks_verify.differential.exploration import Exploration
from pdks_verify.differential.ranking import Ranker, most_telling
from pdks_verify.differential.script import Realism, SearchLanguage
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.differential.shrinking import is_steady, shrink, with_its_history
from pdks_verify.differential.wording import Candidate, SearchResult, folded_lead, lead_of
from pdks_verify.differential.workers import Workers, start_workers
from pdks_verify.execution.budget_reasons import left_for_lack_of_time
from pdks_verify.sandbox.session import SessionEndedError

# Shares of the budget by which each stage ends. The trials take the rest.
_SEEDING, _EXPLORING, _LAST_ANSWER, _SHRINKING = 0.45, 0.6, 0.68, 0.8
_MOST_SHRUNK, _MOST_EXPECTED, _MOST_LEADS = 12, 3, 4
_NO_INPUT = "no input was found that runs it on both sides"


@dataclass
class DifferentialSearch:
    expedition: SearchContext
    language: SearchLanguage
    surprising: list[Difference] = field(default_factory=list)
    expected: list[Difference] = field(default_factory=list)
    is_repeatable: bool = False
    """It ran to its end, or had a fair share of the machine for all of its time."""

    async def run(self) -> SearchResult:
        expedition, context = self.expedition, self.expedition.context
        async with start_workers(context.executor, self.language) as workers:
            exploration = Exploration(self.language, workers, expedition.random("differential"))
            judge = Ranker(self.language.focuses, context.intent, exploration.own, exploration.unchanged)
            troubles = ["the rest of the search: the process that ran the project's code ended"]
            with suppress(SessionEndedError):
                await expedition.in_time(self._explore(exploration), _LAST_ANSWER)
                is_sifted = not exploration.examples or await expedition.in_time(
                    self._sift(workers, exploration, judge), _SHRINKING
                )
                troubles = [] if is_sifted else ["some differences, for lack of time to confirm them"]
                self.is_repeatable = self._is_repeatable(workers, exploration, bool(is_sifted))
        compared = [focus for focus in self.language.focuses if exploration.compared[focus]]
        ending = "" if exploration.is_exhausted or not compared else ", until its time was up"
        reached = counted(len(compared), "changed function")
        did = f"{counted(workers.runs, 'input')} on base and head, reaching {reached}"
        return SearchResult(
            leads=self._leads(judge),
            did=did + ending,
            not_reached=[*troubles, *self._missed(exploration)],
            compared=sorted(with_definitions(exploration.compared_spots, self.language.focuses)),
        )

    def _is_repeatable(self, workers: Workers, exploration: Exploration, is_sifted: bool) -> bool:
        if workers.met_machine_fault or self.language.unread or not self.language.has_all_seeds:
            return False
        if exploration.is_exhausted and is_sifted and not workers.has_cut_runs:
            return True
        return is_sifted and bool(exploration.compared_spots) and not self.expedition.budget.is_starved()

    async def _explore(self, exploration: Exploration) -> None:
        def left_for_seeds() -> float:
            return self.expedition.budget.left(_SEEDING if exploration.has_a_foothold else _EXPLORING)

        await exploration.start(await self.language.seeds(), left_for_seeds)
        await exploration.go_on(lambda: self.expedition.budget.left(_EXPLORING))

    async def _sift(self, workers: Workers, exploration: Exploration, judge: Ranker) -> bool:
        for contrast in exploration.promised[:2]:
            if await is_steady(workers, contrast):
                self.surprising.append(contrast)
        found = [each for each in exploration.examples.values() if judge.accused(each)]
        unexplained = [it for it in found if judge.is_worth_showing(it) and not judge.account_for(it)]
        for contrast in self._covered_first(judge, unexplained)[:_MOST_SHRUNK]:
            if small := await self._confirmed(workers, judge, contrast):
                self.surprising.append(small)
        explained = [it for it in found if judge.account_for(it) and not _is_a_chance_gain(it)]
        for contrast in most_telling(judge, explained, _MOST_EXPECTED):
            small = await shrink(
                self.language, workers, contrast, lambda it: bool(judge.accused(it) and judge.account_for(it))
            )
            if await is_steady(workers, small):
                self.expected.append(small)
        return True

    async def _confirmed(self, workers: Workers, judge: Ranker, contrast: Difference) -> Difference | None:
        small = await shrink(self.language, workers, contrast, partial(_is_as_telling, judge, contrast))
        if judge.account_for(small):
            return None
        if await is_steady(workers, small):
            return small
        whole = contrast.kind is not DifferenceKind.HANG and await with_its_history(
            self.language, workers, contrast
        )
        if not whole:
            return None
        small = await shrink(self.language, workers, whole, partial(_is_as_telling, judge, whole), alone=True)
        is_kept = judge.accused(small) and not judge.account_for(small) and await is_steady(workers, small)
        return small if is_kept else None

    def _covered_first(self, judge: Ranker, contrasts: list[Difference]) -> list[Difference]:
        """Order them by how telling they are, but those that the author's word covers before the others."""
        covered = [it for it in contrasts if self.language.is_covered(it.pair.script)]
        others = [it for it in contrasts if not self.language.is_covered(it.pair.script)]
        return [*most_telling(judge, covered, _MOST_SHRUNK), *most_telling(judge, others, _MOST_SHRUNK)]

    def _leads(self, judge: Ranker) -> list[Candidate]:
        """One for each cause: a manner of differing at one line."""
        promised = [each for each in self.surprising if self.language.promise(each) and judge.accused(each)]
        by_cause: dict[object, Difference] = {}
        for contrast in (*promised, *self._covered_first(judge, self.surprising)):
            if accused := judge.accused(contrast):
                by_cause.setdefault((_gist(contrast.manner), accused[1]), contrast)
        odd = [each for each in by_cause.values() if each.pair.script.realism is Realism.ODD]
        chosen = [each for each in by_cause.values() if each not in odd[1:]]
        leads = [lead_of(self.language, judge, each) for each in chosen[:_MOST_LEADS]]
        plainest = sorted(self.expected, key=lambda it: (it.pair.script.realism, it.facet.startswith("len(")))
        return leads + ([folded_lead(self.language, judge, plainest)] if plainest else [])

    def _missed(self, exploration: Exploration) -> list[str]:
        reached = {focus.place for focus in self.language.focuses if exploration.compared[focus]}
        ran = frozenset(exploration.unchanged).union(*(each.hits for each in exploration.examples.values()))
        missed, unreached = [], []
        for focus in (focus for focus in self.language.focuses if not focus.is_new):
            if focus.is_at_place and focus.place in reached:
                continue
            if not exploration.compared[focus]:
                if focus in exploration.refusals or exploration.is_exhausted:
                    missed.append(f"{focus.symbol} ({exploration.refusals.get(focus, _NO_INPUT)})")
                else:
                    unreached.append(focus.symbol)
            elif lines := sorted(line for _, line in focus.edited - ran):
                missed.append(f"{focus.symbol}, line {', '.join(map(str, lines))} (no input got there)")
        return missed + left_for_lack_of_time(unreached) + left_for_lack_of_time(self.language.unread)


def _is_a_chance_gain(contrast: Difference) -> bool:
    """Head accepts what no caller is known to pass."""
    return contrast.kind is DifferenceKind.ACCEPTED and contrast.pair.script.realism > Realism.ALIKE


def _gist(manner: tuple[str, ...]) -> tuple[str, ...]:
    """Another number is another number, whole or not."""
    return (
        (DifferenceKind.VALUE, "int", "int", "")
        if manner == (DifferenceKind.VALUE, "float", "float", "")
        else manner
    )


def _is_as_telling(judge: Ranker, first: Difference, smaller: Difference) -> bool:
    """If the same result is accounted for once a step is gone, that step only made it look new."""
    is_same = first.kind is DifferenceKind.VALUE and (smaller.was, smaller.now) == (first.was, first.now)
    only_lost_steps = is_same and set(smaller.pair.script.steps) < set(first.pair.script.steps)
    return bool(judge.accused(smaller)) and (only_lost_steps or not judge.account_for(smaller))
