"""Probe: look for inputs on which base and head behave differently, and put each on trial."""

import asyncio
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import starmap

from pydantic import ValidationError

from pdks_core.digest import digest
from pdks_core.redaction import map_strings
from pdks_core.text import counted, well_formed
from pdks_verify.cases import Case, TrialOutcome
from pdks_verify.changed_lines import ChangedLines
from pdks_verify.context import RunContext
from pdks_verify.differential.language import Searchable, SearchLanguage
from pdks_verify.differential.script import Spot
from pdks_verify.differential.search import DifferentialSearch
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.differential.wording import Candidate, SearchResult
from pdks_verify.execution.budget_reasons import left_for_lack_of_time
from pdks_verify.execution.cache_rules import source_fingerprint
from pdks_verify.execution.scheduling import urgently
from pdks_verify.probe_result import ProbeResult, combined
from pdks_verify.sandbox.machine import CORES
from pdks_verify.trial.run import try_claim
from pdks_verify.verdict import ProbeCoverage

NAME = "differential"
_MOST_SHOWN = 3
_LAST_TRIAL = 1.04
"""The share of the budget at which a trial is cut. One that is nearly done is worth a small overrun."""


async def probe(search: SearchContext) -> ProbeResult:
    """Search each language that has a search and whose existing code changed."""
    languages = search.context.executor.environment.languages
    made = {it.name: it.differential(search) for it in languages if isinstance(it, Searchable)}
    probes = (_probe(search, name, it) for name, it in made.items() if it and _has_work(it))
    return combined(await asyncio.gather(*probes))


def _has_work(language: SearchLanguage) -> bool:
    return bool(language.unread) or any(not symbol.is_new for symbol in language.changed_symbols)


async def _probe(search: SearchContext, name: str, language: SearchLanguage) -> ProbeResult:
    context = search.context
    if not context.executor.sandbox.backend.isolates:
        why = "everything: invented inputs run only in a sandbox"
        return ProbeResult(coverage=[ProbeCoverage(name=NAME, did="did not run", not_reached=(why,))])
    result = await _cached_search(search, name, language)
    surprising = [candidate for candidate in result.candidates if not candidate.expected]
    candidates = surprising[:_MOST_SHOWN] + [
        candidate for candidate in result.candidates if candidate.expected
    ]
    task = f"Trying {counted(len(candidates), 'difference')}"
    with context.progress.working(task) if candidates else nullcontext():
        # With more trials than cores at once, the most telling would end no sooner than the least.
        turns = asyncio.Semaphore(CORES)

        async def try_in_turn(rank: int, candidate: Candidate) -> Case | None:
            async with turns:
                return await _try_in_time(search, candidate, rank)

        tried = await asyncio.gather(*starmap(try_in_turn, enumerate(candidates)))
        has_room = any(case and not case.trial.held for case in tried[:_MOST_SHOWN])
        if len(surprising) > _MOST_SHOWN and has_room:
            candidates.append(surprising[_MOST_SHOWN])
            tried.append(await _try_in_time(search, candidates[-1], _MOST_SHOWN))
    cases = [case for case in tried if case]
    void = [f"{it.claim.title} ({it.trial.reason})" for it in cases if it.trial.showing is TrialOutcome.VOID]
    untried = [
        f"the trial of {candidate.claim.title}"
        for candidate, case in zip(candidates, tried, strict=True)
        if not case
    ]
    not_reached = (*void, *left_for_lack_of_time(untried), *result.not_reached)
    return ProbeResult(
        cases=[case for case in cases if case.trial.showing is TrialOutcome.DIFFERENCE],
        coverage=[ProbeCoverage(name=NAME, did=result.did, not_reached=not_reached)],
        probed_lines=_probed_lines(context.executor.changed_lines, result.compared),
        compared_files={path for path, _ in result.compared if context.snapshot.change_at(path)},
    )


def _probed_lines(changed: ChangedLines, compared: list[Spot]) -> dict[str, set[int]]:
    """Return, by file, the first lines of the changed statements that were compared."""
    starts = {path: set(lines.values()) for path, lines in changed.items()}
    probed: dict[str, set[int]] = {}
    for path, line in compared:
        start = changed.get(path, {}).get(line, line)
        if start in starts.get(path, ()):
            probed.setdefault(path, set()).add(start)
    return probed


async def _cached_search(search: SearchContext, name: str, language: SearchLanguage) -> SearchResult:
    context, executor = search.context, search.context.executor
    command = language.worker("head").command
    sides = [executor.conditions(command, tree) for tree in (context.snapshot.base, context.snapshot.head)]
    given = (vars(context.intent), context.settings.model_dump(include={"budget", "checks"}))
    key = digest(NAME, name, command, sides, given, source_fingerprint())
    with suppress(ValidationError):
        return SearchResult.model_validate(context.cache.get(key))
    attempt = DifferentialSearch(search, language)
    with context.progress.working("Running base and head on the same inputs"):
        found = await attempt.run()
    stored = map_strings(lambda text: context.redact.certain(well_formed(text)), found.model_dump())
    if attempt.is_repeatable:
        context.cache.put(key, stored)
    return SearchResult.model_validate(stored)


async def _try_in_time(search: SearchContext, candidate: Candidate, rank: int) -> Case | None:
    """Put a candidate on trial, or return None if the time runs out.

    The clock must not decide the verdict, so the first trial and any that could block are never cut.
    """
    context = search.context
    if _could_block(context, candidate) or (rank == 0 and not candidate.expected):
        return await _try(context, candidate, rank)
    return await search.in_time(_try(context, candidate, rank), _LAST_TRIAL)


def _could_block(context: RunContext, candidate: Candidate) -> bool:
    is_doubted = candidate.doubt or candidate.reservation
    return not is_doubted and bool(candidate.claim.contract or context.intent.same_behaviour)


async def _try(context: RunContext, candidate: Candidate, rank: int) -> Case:
    is_steady = not _could_block(context, candidate)
    if candidate.doubt or candidate.reservation or not candidate.is_covered:
        # With no oracle, the trial spares itself the runs that only a block needs.
        context = context.with_same_behaviour("")
    with nullcontext() if candidate.expected else urgently():
        case = await try_claim(context, candidate.claim, NAME, by_probe=True, is_steady=is_steady)
    caveat, reservation = (
        candidate.doubt or case.trial.caveat,
        candidate.reservation or case.trial.reservation,
    )
    trial = replace(case.trial, caveat=caveat, reservation=reservation)
    return replace(
        case, trial=trial, rank=90 if candidate.expected else 10 + rank, expected=candidate.expected
    )
