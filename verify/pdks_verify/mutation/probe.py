"""Probe: break each changed line in a small way, and see whether the tests that run it notice."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from pdks_core.snapshot import Snapshot
from pdks_core.text import counted, some_of
from pdks_verify.cases import Case, Trial, TrialOutcome
from pdks_verify.claims import Claim
from pdks_verify.differential.language import Searchable
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.execution.budget_reasons import OUT_OF_TIME
from pdks_verify.file_kinds import is_code, suite_language_of
from pdks_verify.mutation.plan import Line, Mutable, PlannedMutant
from pdks_verify.mutation.search import MutationSearch
from pdks_verify.probe_result import ProbeResult
from pdks_verify.sandbox.machine import CORES
from pdks_verify.trial.places import place_at
from pdks_verify.verdict import ProbeCoverage

NAME = "mutation"
_RANK = 70
_SHARE_BESIDE_SEARCH = 0.12
_SHARE_ALONE = 0.5
_FEW_CORES = 2
"""With so few, each mutant takes much of the differential search's processor time."""


async def probe(search: SearchContext) -> ProbeResult:
    """Try mutants of the changed lines, and report those that survive as one finding."""
    context = search.context
    languages = (it for it in context.executor.environment.languages if isinstance(it, Mutable))
    plans = await asyncio.gather(*(it.mutation(search).plan() for it in languages))
    mutants = [it for turn in zip_longest(*(plan.mutants for plan in plans)) for it in turn if it]
    is_crowded = mutants and CORES <= _FEW_CORES and _has_differential_work(search)
    share = _SHARE_BESIDE_SEARCH if is_crowded else _SHARE_ALONE
    mutation = MutationSearch(context, share * context.settings.budget)
    await search.in_time(mutation.run(mutants))

    done = {it.line for it in mutation.tried} | mutation.left.keys()
    left = [pair for plan in plans for pair in plan.left]
    left += [*((it.line, OUT_OF_TIME) for it in mutants if it.line not in done), *mutation.left.items()]
    not_reached = (*_rows(left), *(row for plan in plans for row in plan.not_reached))
    if not (mutants or not_reached):
        return ProbeResult()
    did = f"tried {counted(len(mutation.tried), 'mutant')}"
    did += f", of which {len(mutation.survivors)} survived" if mutation.survivors else ""
    return ProbeResult(
        cases=[_case(context.snapshot, mutation.survivors)] if mutation.survivors else [],
        coverage=[ProbeCoverage(name=NAME, did=did, not_reached=not_reached)],
    )


def _has_differential_work(search: SearchContext) -> bool:
    """Return whether existing code changed in a language whose search needs the processors."""
    context = search.context
    paths = (it.path for it in context.snapshot.changes if it.old_path and is_code(it.path))
    names = set(map(suite_language_of, paths))
    return "differential" in context.settings.probes and any(
        isinstance(it, Searchable) and it.name in names and it.differential(search)
        for it in context.executor.environment.languages
    )


def _rows(left: Iterable[tuple[Line, str]]) -> list[str]:
    by_reason: dict[str, list[Line]] = {}
    for line, why in left:
        by_reason.setdefault(why, []).append(line)
    return [
        f"{some_of([f'{path}:{number}' for path, number in sorted(lines)])} ({why})"
        for why, lines in by_reason.items()
    ]


def _case(snapshot: Snapshot, survivors: Sequence[PlannedMutant]) -> Case:
    def shown(planned: PlannedMutant) -> str:
        return "`{}` → `{}`".format(*planned.mutant.shown_in(snapshot.head.text(planned.path) or ""))

    first, *others = survivors
    passed = counted(sum(len(it.head.passes) for it in first.suites), "test")
    ran = first.tests_that_ran
    reach = f". {_reach(first).capitalize()}" if ran is None else f", of which {ran:,} ran this line"
    lines = [
        f"With that edit the suite gives the same results: {passed} passed{reach}.",
        *(f"Also {it.path}:{it.mutant.line}: {shown(it)} ({_reach(it)})." for it in others),
    ]
    claim = Claim(
        title=f"You can break this line and no test notices: {shown(first)}",
        path=first.path,
        line=first.mutant.line,
        severity="low",
        explanation="\n".join(lines),
    )
    trial = Trial(TrialOutcome.UNTRIED, "it shows a gap in the tests, not a fault")
    return Case(claim, NAME, place_at(snapshot, *first.line), trial, yields_to="nothing", rank=_RANK)


def _reach(planned: PlannedMutant) -> str:
    """Say no more than is known of whether tests run the line."""
    if planned.tests_that_ran is not None:
        return f"{counted(planned.tests_that_ran, 'test')} ran it"
    return "the suite runs the line" if planned.is_measured else "an error raised there does fail a test"
