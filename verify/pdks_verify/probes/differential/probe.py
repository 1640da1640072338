"""Probe: look for inputs on which base and head behave differently, and put each on trial."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from pdks_core.digest import digest
from pdks_core.redaction import map_strings
from pdks_core.text import counted, well_formed
from pdks_verify.cache_rules import source_fingerprint
from pdks_verify.cases import Case, Showing
from pdks_verify.inquiry import Inquiry
from pdks_verify.probes.bounded import left_for_lack_of_time
from pdks_verify.probes.differential.python.language import Python
from pdks_verify.probes.differential.script import Language
from pdks_verify.probes.differential.search import Search
from pdks_verify.probes.differential.wording import Harvest, Lead
from pdks_verify.probes.expedition import Expedition
from pdks_verify.trial.court import try_claim

NAME = "differential"
LANGUAGES: tuple[Callable[[Expedition], Language], ...] = (Python,)
_MOST_SHOWN = 3
_PROBES = Path(__file__).parent.parent


async def probe(expedition: Expedition) -> list[Case]:
    languages = (make(expedition) for make in LANGUAGES)
    concerned = [it for it in languages if it.unread or any(not focus.is_new for focus in it.focuses)]
    found = await asyncio.gather(*(_probe(expedition, language) for language in concerned))
    return [case for cases in found for case in cases]


async def _probe(expedition: Expedition, language: Language) -> list[Case]:
    inquiry = expedition.inquiry
    if not inquiry.lab.sandbox.backend.isolates:
        expedition.account(NAME, "did not run", ["everything: invented inputs run only in a sandbox"])
        return []
    harvest = await _harvest(expedition, language)
    _record_evidence(inquiry, harvest)
    surprising = [lead for lead in harvest.leads if not lead.expected]
    leads = surprising[:_MOST_SHOWN] + [lead for lead in harvest.leads if lead.expected]
    task = f"Trying {counted(len(leads), 'difference')}"
    with inquiry.progress.working(task) if leads else nullcontext():
        tried = await asyncio.gather(*(_try_in_time(expedition, it, rank) for rank, it in enumerate(leads)))
        has_room = any(case and not case.trial.held for case in tried[:_MOST_SHOWN])
        if len(surprising) > _MOST_SHOWN and has_room:
            leads.append(surprising[_MOST_SHOWN])
            tried.append(await _try_in_time(expedition, leads[-1], _MOST_SHOWN))
    cases = [case for case in tried if case]
    void = [f"{it.claim.title} ({it.trial.reason})" for it in cases if it.trial.showing is Showing.VOID]
    untried = [
        f"the trial of {lead.claim.title}" for lead, case in zip(leads, tried, strict=True) if not case
    ]
    expedition.account(NAME, harvest.did, [*void, *left_for_lack_of_time(untried), *harvest.not_reached])
    return [case for case in cases if case.trial.showing is Showing.DIFFERENCE]


def _record_evidence(inquiry: Inquiry, harvest: Harvest) -> None:
    starts = {path: set(lines.values()) for path, lines in inquiry.lab.changed_lines.items()}
    for path, line in harvest.compared:
        if inquiry.snapshot.change_at(path):
            inquiry.compared_files.add(path)
        start = inquiry.lab.changed_lines.get(path, {}).get(line, line)
        if start in starts.get(path, ()):
            inquiry.probed_lines.setdefault(path, set()).add(start)


async def _harvest(expedition: Expedition, language: Language) -> Harvest:
    inquiry, lab = expedition.inquiry, expedition.inquiry.lab
    command = language.worker("head").command
    sides = [lab.conditions(command, tree) for tree in (inquiry.snapshot.base, inquiry.snapshot.head)]
    given = (vars(inquiry.intent), inquiry.settings.model_dump(include={"budget", "checks"}))
    key = digest(NAME, command, sides, given, source_fingerprint(_PROBES))
    with suppress(ValidationError):
        return Harvest.model_validate(inquiry.cache.get(key))
    search = Search(expedition, language)
    with inquiry.progress.working("Running base and head on the same inputs"):
        found = await search.run()
    stored = map_strings(lambda text: inquiry.redact.certain(well_formed(text)), found.model_dump())
    if search.is_repeatable:
        inquiry.cache.put(key, stored)
    return Harvest.model_validate(stored)


async def _try_in_time(expedition: Expedition, lead: Lead, rank: int) -> Case | None:
    """The clock must not decide the verdict, so the first trial and any that could block are never cut."""
    inquiry = expedition.inquiry
    could_block = not lead.doubt and (lead.claim.contract or inquiry.intent.same_behaviour)
    if could_block or (rank == 0 and not lead.expected):
        return await _try(inquiry, lead, rank)
    return await expedition.in_time(_try(inquiry, lead, rank))


async def _try(inquiry: Inquiry, lead: Lead, rank: int) -> Case:
    if lead.doubt or not lead.is_covered:
        # With no oracle, the trial spares itself the runs that only a block needs.
        lab, inquiry = inquiry.lab, copy(inquiry)
        inquiry.lab, inquiry.intent = lab, replace(inquiry.intent, same_behaviour="")
    case = await try_claim(inquiry, lead.claim, NAME)
    trial = replace(case.trial, caveat=lead.doubt or case.trial.caveat)
    return replace(case, trial=trial, rank=90 if lead.expected else 10 + rank, expected=lead.expected)
