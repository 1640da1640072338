"""snapshot -> covenants -> precedent -> probes and proposers -> trial -> adversaries -> trial -> reconcile"""

import asyncio
import secrets
import time
from collections.abc import Awaitable

from pdks_core.digest import digest
from pdks_core.git.revisions import deepen_hint
from pdks_core.redaction import map_strings
from pdks_core.text import counted, one_line, some_of, well_formed
from pdks_verify.agents.panel import Panel
from pdks_verify.breaches import case_of
from pdks_verify.cases import Case
from pdks_verify.coverage import account_for_copy, account_for_pins, coverage_of
from pdks_verify.inquiry import Inquiry
from pdks_verify.past import standing_proofs, undone_fixes
from pdks_verify.past.code_units import followed
from pdks_verify.probes.registry import PROBES, search
from pdks_verify.reconcile.account import Account, Asked, Heard, Matter
from pdks_verify.reconcile.advice import new_advice
from pdks_verify.reconcile.conclusion import conclude
from pdks_verify.reconcile.findings import reconcile, with_earlier_rulings
from pdks_verify.reconcile.merging import RulingsByCase
from pdks_verify.requirements import evidence_of, required_for
from pdks_verify.static import probe as static
from pdks_verify.trial.court import try_claim
from pdks_verify.verdict import Finding, Usage, Verdict


async def verify(inquiry: Inquiry) -> Verdict:
    return verdict_on(inquiry, await investigate(inquiry), new_verdict_id())


def new_verdict_id() -> str:
    return f"V-{secrets.token_hex(6)}"


def verdict_on(inquiry: Inquiry, account: Account, verdict_id: str) -> Verdict:
    return _redacted(inquiry, conclude([account], verdict_id, is_slice=inquiry.shard.of > 1))


async def investigate(inquiry: Inquiry) -> Account:
    started, snapshot = time.monotonic(), inquiry.snapshot
    inquiry.dismissals = tuple(followed(snapshot, inquiry.dismissals, inquiry.past))
    breaches = inquiry.shard.turns(_covenants_first(inquiry))
    panel = Panel(inquiry)
    judged = (snapshot.base_commit, snapshot.head.id, snapshot.head_commit, inquiry.branch, snapshot.source)
    matter = Matter(*judged, inquiry.settings.fail_on, _inputs(inquiry, panel))
    try:
        probed = await _last_blocks_first(inquiry)
        panel = Panel(inquiry) if inquiry.is_settled else panel
        heard, left_out = await _hear_all(inquiry, panel, probed)
    finally:
        inquiry.lab.cancel()
        await panel.close()
    heard = [*map(Heard, breaches), *heard]
    findings = _findings(inquiry, [each.case for each in heard], panel.rulings)
    may_be_refuted = inquiry.shard.of > 1 or any(finding.blocking for finding in findings)
    has_reader = any(proposer.model for proposer in inquiry.settings.proposers)
    return Account(
        matter=matter,
        asked=Asked(bool(panel.proposers), has_reader, bool(panel.models), inquiry.is_settled),
        heard=tuple(heard),
        left_out=tuple(left_out),
        dismissals=tuple((dismissal, dismissal.path) for dismissal in inquiry.dismissals),
        gaps=tuple(sorted(inquiry.gaps)),
        failures=tuple(panel.failures),
        coverage=coverage_of(inquiry, panel, with_read_code=may_be_refuted),
        read=tuple(sorted(map(well_formed, panel.read))),
        unread=tuple(sorted(map(well_formed, panel.unread))),
        usage=Usage(
            seconds=round(time.monotonic() - started, 2),
            test_runs=inquiry.lab.runs,
            cached_test_runs=inquiry.lab.cached_runs,
            models=tuple(model.usage for model in panel.models.values()),
        ),
        required=required_for(inquiry),
        evidence=evidence_of(inquiry),
    )


def _covenants_first(inquiry: Inquiry) -> list[Case]:
    """Once one blocks, no reviewer is paid for. The probes cost nothing, and still run."""
    cases = [case_of(breach, inquiry.snapshot) for breach in inquiry.breaches]
    if any(finding.blocking for finding in _findings(inquiry, cases, {})):
        _settle(inquiry, "A covenant blocks this change, so no proposer or adversary was asked.")
    return cases


async def _last_blocks_first(inquiry: Inquiry) -> list[Case] | None:
    """On a rerun, reviewers wait until what blocked the last run is known to be mended.

    A shard cannot know that, as it runs only some of the probes.
    """
    if inquiry.shard.of > 1:
        return None
    blocked, settings = {finding.id for finding in inquiry.past.last_blocks}, inquiry.settings
    if not (blocked and inquiry.snapshot.changes and (settings.proposers or settings.adversaries)):
        return None
    cases = await _probe(inquiry)
    if still := [each.id for each in _findings(inquiry, cases, {}) if each.blocking and each.id in blocked]:
        cause = f"The last run's {some_of(still)} still {'block' if still[1:] else 'blocks'}"
        _settle(inquiry, f"{cause}, so no proposer or adversary was asked. To ask them, pass --afresh.")
    return cases


def _settle(inquiry: Inquiry, note: str) -> None:
    inquiry.is_settled = True
    if inquiry.settings.proposers or inquiry.settings.adversaries:
        inquiry.settings = inquiry.settings.model_copy(update={"proposers": [], "adversaries": []})
        inquiry.notes.add(note)


def _findings(inquiry: Inquiry, cases: list[Case], rulings: RulingsByCase) -> tuple[Finding, ...]:
    return reconcile(
        cases, with_earlier_rulings(cases, rulings), inquiry.dismissals, inquiry.settings.fail_on
    )


async def _probe(inquiry: Inquiry) -> list[Case]:
    of_the_past = inquiry.shard.turns((standing_proofs.probe, undone_fixes.probe))
    probes = (*of_the_past, *PROBES, static.probe, search, _try_given)
    found = await asyncio.gather(*(_telling_blocks(inquiry, probe(inquiry)) for probe in probes))
    return [case for some in found for case in some]


async def _telling_blocks(inquiry: Inquiry, probing: Awaitable[list[Case]]) -> list[Case]:
    """Name a probe's blocking findings as soon as it ends, while the others go on."""
    cases = await probing
    for finding in (it for it in _findings(inquiry, cases, {}) if it.blocking):
        title = inquiry.redact(f"{one_line(finding.title)} ({one_line(finding.path)}:{finding.line})")
        inquiry.progress.say(f"Blocks so far: {title}")
    return cases


async def _hear_all(
    inquiry: Inquiry, panel: Panel, probed: list[Case] | None
) -> tuple[list[Heard], list[Case]]:
    """Also returns the advice that came too late to be heard."""
    if not inquiry.snapshot.changes:
        hint = deepen_hint(inquiry.snapshot.repository) or "For the last commit, use `--base HEAD~1`."
        inquiry.gaps.add(
            f"There is no change to verify: the {inquiry.snapshot.source} is the same as base. {hint}"
        )
        return [], []
    if probed is None:
        probed, proposed = await asyncio.gather(_probe(inquiry), panel.propose())
    else:
        proposed = await panel.propose()
    late = _late_advice(inquiry, panel, proposed)
    cases = probed + [case for case in proposed if case not in late]
    missed = await panel.oppose(cases)
    late += _late_advice(inquiry, panel, missed)
    account_for_copy(inquiry)
    account_for_pins(inquiry)
    added = [panel.hearing_of(case, was_missed=True) for case in missed if case not in late]
    return [panel.hearing_of(case, was_missed=False) for case in cases] + added, late


def _late_advice(inquiry: Inquiry, panel: Panel, cases: list[Case]) -> list[Case]:
    models = {model.settings.name for model in panel.models.values()}
    by_models = [case for case in cases if case.by in models or case.by.rpartition("/")[0] in models]
    changed = {change.path for change in inquiry.snapshot.changes}
    return new_advice(by_models, inquiry.past.attempts, changed, inquiry.dismissals)


async def _try_given(inquiry: Inquiry) -> list[Case]:
    claims = inquiry.shard.turns(inquiry.claims)
    if not claims:
        return []
    with inquiry.progress.working(f"Trying {counted(len(claims), 'claim')}"):
        return await asyncio.gather(*(try_claim(inquiry, claim, "claims") for claim in claims))


def _inputs(inquiry: Inquiry, panel: Panel) -> str:
    snapshot = inquiry.snapshot
    judges = (inquiry.settings.model_dump(), inquiry.covenants, panel.prompts.texts if panel.models else None)
    claims = [claim.model_dump() for claim in inquiry.claims]
    return digest(snapshot.base.id, snapshot.head.id, vars(inquiry.intent), claims, judges)


def _redacted(inquiry: Inquiry, verdict: Verdict) -> Verdict:
    data = map_strings(inquiry.redact, verdict.model_dump(mode="json"))
    for finding, redacted in zip(verdict.findings, data["findings"], strict=True):
        # A proof file lost its real keys before it was tried, and must replay as it ran.
        if finding.proof and finding.proof.kind == "file":
            redacted["proof"]["content"] = finding.proof.content
    return Verdict.model_validate(data)
