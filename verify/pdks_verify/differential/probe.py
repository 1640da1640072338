"""Probe: look for inputs on which base and head behave differently, and put each on trial."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from copy import copy
from dataclasses import replace

from pydantic import ValidationError

from pdks_core.digest import digest
from pdks_core.redaction import map_strings
from pdks_core.text import counted, well_formed
from pdks_verify.cases import Case, TrialOutcome
from pdks_verify.context import RunContext
from pdks_verify.differential.script import SearchLanguage
from pdks_verify.differential.search import DifferentialSearch
from pdks_verify.differential.search_context import SearchContext
from pdks_verify.differential.wording import Candidate, SearchResult
from pdks_verify.execution.budget_reasons import left_for_lack_of_time
from pdks_verify.execution.cache_rules import source_fingerprint
from pdks_verify.languages.python.differential.language import Python
from pdks_verify.trial.run import try_claim

NAME = "differential"
LANGUAGES: tuple[Callable[[SearchContext], SearchLanguage], ...] = (Python,)
_MOST_SHOWN = 3


async def probe(expedition: SearchContext) -> list[Case]:
    languages = (make(expedition) for make in LANGUAGES)
    concerned = [it for it in languages if it.unread or any(not focus.is_new for focus in it.focuses)]
    found = await asyncio.gather(*(_probe(expedition, language) for language in concerned))
    return [case for cases in found for case in cases]


async def _probe(expedition: SearchContext, language: SearchLanguage) -> list[Case]:
    context = expedition.context
    if not context.executor.sandbox.backend.isolates:
        expedition.account(NAME, "did not run", ["everything: invented inputs run only in a sandbox"])
        return []
    harvest = await _harvest(expedition, language)
    _record_evidence(context, harvest)
    surprising = [lead for lead in harvest.leads if not lead.expected]
    leads = surprising[:_MOST_SHOWN] + [lead for lead in harvest.leads if lead.expected]
    task = f"Trying {counted(len(leads), 'difference')}"
    with context.progress.working(task) if leads else nullcontext():
        tried = await asyncio.gather(*(_try_in_time(expedition, it, rank) for rank, it in enumerate(leads)))
        has_room = any(case and not case.trial.held for case in tried[:_MOST_SHOWN])
        if len(surprising) > _MOST_SHOWN and has_room:
            leads.append(surprising[_MOST_SHOWN])
            tried.append(await _try_in_time(expedition, leads[-1], _MOST_SHOWN))
    cases = [case for case in tried if case]
    void = [f"{it.claim.title} ({it.trial.reason})" for it in cases if it.trial.showing is TrialOutcome.VOID]
    untried = [
        f"the trial of {lead.claim.title}" for lead, case in zip(leads, tried, strict=True) if not case
    ]
    expedition.account(NAME, harvest.did, [*void, *left_for_lack_of_time(untried), *harvest.not_reached])
    return [case for case in cases if case.trial.showing is TrialOutcome.DIFFERENCE]


def _record_evidence(context: RunContext, harvest: SearchResult) -> None:
    starts = {path: set(lines.values()) for path, lines in context.executor.changed_lines.items()}
    for path, line in harvest.compared:
        if context.snapshot.change_at(path):
            context.compared_files.add(path)
        start = context.executor.changed_lines.get(path, {}).get(line, line)
        if start in starts.get(path, ()):
            context.probed_lines.setdefault(path, set()).add(start)


async def _harvest(expedition: SearchContext, language: SearchLanguage) -> SearchResult:
    context, executor = expedition.context, expedition.context.executor
    command = language.worker("head").command
    sides = [executor.conditions(command, tree) for tree in (context.snapshot.base, context.snapshot.head)]
    given = (vars(context.intent), context.settings.model_dump(include={"budget", "checks"}))
    key = digest(NAME, command, sides, given, source_fingerprint())
    with suppress(ValidationError):
        return SearchResult.model_validate(context.cache.get(key))
    search = DifferentialSearch(expedition, language)
    with context.progress.working("Running base and head on the same inputs"):
        found = await search.run()
    stored = map_strings(lambda text: context.redact.certain(well_formed(text)), found.model_dump())
    if search.is_repeatable:
        context.cache.put(key, stored)
    return SearchResult.model_validate(stored)


async def _try_in_time(expedition: SearchContext, lead: Candidate, rank: int) -> Case | None:
    """The clock must not decide the verdict, so the first trial and any that could block are never cut."""
    context = expedition.context
    could_block = not lead.doubt and (lead.claim.contract or context.intent.same_behaviour)
    if could_block or (rank == 0 and not lead.expected):
        return await _try(context, lead, rank)
    return await expedition.in_time(_try(context, lead, rank))


async def _try(context: RunContext, lead: Candidate, rank: int) -> Case:
    if lead.doubt or not lead.is_covered:
        # With no oracle, the trial spares itself the runs that only a block needs.
        executor, context = context.executor, copy(context)
        context.executor, context.intent = executor, replace(context.intent, same_behaviour="")
    case = await try_claim(context, lead.claim, NAME)
    trial = replace(case.trial, caveat=lead.doubt or case.trial.caveat)
    return replace(case, trial=trial, rank=90 if lead.expected else 10 + rank, expected=lead.expected)
