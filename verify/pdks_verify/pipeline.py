"""snapshot -> covenants -> precedent -> probes and proposers -> trial -> adversaries -> trial -> reconcile"""

import asyncio
import secrets
import time
from collections.abc import Awaitable

from pdks_core.digest import digest
from pdks_core.git.revisions import deepen_hint
from pdks_core.redaction import map_strings
from pdks_core.text import counted, one_line, some_of, well_formed
from pdks_verify.agents.pool import ReviewerPool
from pdks_verify.breaches import case_of
from pdks_verify.cases import Case
from pdks_verify.context import RunContext
from pdks_verify.coverage import account_for_copy, account_for_pins, coverage_of
from pdks_verify.precedent import standing_proofs, undone_fixes
from pdks_verify.precedent.code_units import followed
from pdks_verify.probe_result import ProbeResult
from pdks_verify.probes.registry import PROBES, search
from pdks_verify.reconcile.advice import new_advice
from pdks_verify.reconcile.conclusion import conclude
from pdks_verify.reconcile.findings import reconcile, with_earlier_rulings
from pdks_verify.reconcile.merging import RulingsByCase
from pdks_verify.reconcile.run_result import ChangeIdentity, ReviewPlan, RuledCase, RunResult
from pdks_verify.requirements import evidence_of, required_for
from pdks_verify.static import probe as static
from pdks_verify.trial.run import try_claim
from pdks_verify.verdict import Finding, Usage, Verdict


async def verify(context: RunContext) -> Verdict:
    return verdict_on(context, await investigate(context), new_verdict_id())


def new_verdict_id() -> str:
    return f"V-{secrets.token_hex(6)}"


def verdict_on(context: RunContext, account: RunResult, verdict_id: str) -> Verdict:
    return _redacted(context, conclude([account], verdict_id, is_slice=context.shard.of > 1))


async def investigate(context: RunContext) -> RunResult:
    started, snapshot = time.monotonic(), context.snapshot
    context.dismissals = tuple(followed(snapshot, context.dismissals, context.past))
    breaches = context.shard.turns(_covenants_first(context))
    panel = ReviewerPool(context)
    judged = (snapshot.base_commit, snapshot.head.id, snapshot.head_commit, context.branch, snapshot.source)
    matter = ChangeIdentity(*judged, context.settings.fail_on, _inputs(context, panel))
    try:
        probed = await _last_blocks_first(context)
        panel = ReviewerPool(context) if context.is_settled else panel
        heard, left_out = await _hear_all(context, panel, probed)
    finally:
        context.executor.cancel()
        await panel.close()
    heard = [*map(RuledCase, breaches), *heard]
    findings = _findings(context, [each.case for each in heard], panel.rulings)
    may_be_refuted = context.shard.of > 1 or any(finding.blocking for finding in findings)
    has_reader = any(proposer.model for proposer in context.settings.proposers)
    return RunResult(
        matter=matter,
        asked=ReviewPlan(bool(panel.proposers), has_reader, bool(panel.models), context.is_settled),
        heard=tuple(heard),
        left_out=tuple(left_out),
        dismissals=tuple((dismissal, dismissal.path) for dismissal in context.dismissals),
        gaps=tuple(sorted(context.gaps)),
        failures=tuple(panel.failures),
        coverage=coverage_of(context, panel, with_read_code=may_be_refuted),
        read=tuple(sorted(map(well_formed, panel.read))),
        unread=tuple(sorted(map(well_formed, panel.unread))),
        usage=Usage(
            seconds=round(time.monotonic() - started, 2),
            test_runs=context.executor.runs,
            cached_test_runs=context.executor.cached_runs,
            models=tuple(model.usage for model in panel.models.values()),
        ),
        required=required_for(context),
        evidence=evidence_of(context),
    )


def _covenants_first(context: RunContext) -> list[Case]:
    """Once one blocks, no reviewer is paid for. The probes cost nothing, and still run."""
    cases = [case_of(breach, context.snapshot) for breach in context.breaches]
    if any(finding.blocking for finding in _findings(context, cases, {})):
        _settle(context, "A covenant blocks this change, so no proposer or adversary was asked.")
    return cases


async def _last_blocks_first(context: RunContext) -> list[Case] | None:
    """On a rerun, reviewers wait until what blocked the last run is known to be mended.

    A shard cannot know that, as it runs only some of the probes.
    """
    if context.shard.of > 1:
        return None
    blocked, settings = {finding.id for finding in context.past.last_blocks}, context.settings
    if not (blocked and context.snapshot.changes and (settings.proposers or settings.adversaries)):
        return None
    cases = await _probe(context)
    if still := [each.id for each in _findings(context, cases, {}) if each.blocking and each.id in blocked]:
        cause = f"The last run's {some_of(still)} still {'block' if still[1:] else 'blocks'}"
        _settle(context, f"{cause}, so no proposer or adversary was asked. To ask them, pass --afresh.")
    return cases


def _settle(context: RunContext, note: str) -> None:
    context.is_settled = True
    if context.settings.proposers or context.settings.adversaries:
        context.settings = context.settings.model_copy(update={"proposers": [], "adversaries": []})
        context.notes.add(note)


def _findings(context: RunContext, cases: list[Case], rulings: RulingsByCase) -> tuple[Finding, ...]:
    return reconcile(
        cases, with_earlier_rulings(cases, rulings), context.dismissals, context.settings.fail_on
    )


async def _probe(context: RunContext) -> list[Case]:
    of_the_past = context.shard.turns((standing_proofs.probe, undone_fixes.probe))
    probes = (*of_the_past, *PROBES, static.probe, search, _try_given)
    found = await asyncio.gather(*(_telling_blocks(context, probe(context)) for probe in probes))
    return [case for some in found for case in some]


async def _telling_blocks(context: RunContext, probing: Awaitable[ProbeResult | list[Case]]) -> list[Case]:
    """Name a probe's blocking findings as soon as it ends, while the others go on."""
    cases = context.record(await probing)
    for finding in (it for it in _findings(context, cases, {}) if it.blocking):
        title = context.redact(f"{one_line(finding.title)} ({one_line(finding.path)}:{finding.line})")
        context.progress.say(f"Blocks so far: {title}")
    return cases


async def _hear_all(
    context: RunContext, panel: ReviewerPool, probed: list[Case] | None
) -> tuple[list[RuledCase], list[Case]]:
    """Also returns the advice that came too late to be heard."""
    if not context.snapshot.changes:
        hint = deepen_hint(context.snapshot.repository) or "For the last commit, use `--base HEAD~1`."
        context.gaps.add(
            f"There is no change to verify: the {context.snapshot.source} is the same as base. {hint}"
        )
        return [], []
    if probed is None:
        probed, proposed = await asyncio.gather(_probe(context), panel.propose())
    else:
        proposed = await panel.propose()
    late = _late_advice(context, panel, proposed)
    cases = probed + [case for case in proposed if case not in late]
    missed = await panel.oppose(cases)
    late += _late_advice(context, panel, missed)
    account_for_copy(context)
    account_for_pins(context)
    added = [panel.hearing_of(case, was_missed=True) for case in missed if case not in late]
    return [panel.hearing_of(case, was_missed=False) for case in cases] + added, late


def _late_advice(context: RunContext, panel: ReviewerPool, cases: list[Case]) -> list[Case]:
    models = {model.settings.name for model in panel.models.values()}
    by_models = [case for case in cases if case.by in models or case.by.rpartition("/")[0] in models]
    changed = {change.path for change in context.snapshot.changes}
    return new_advice(by_models, context.past.attempts, changed, context.dismissals)


async def _try_given(context: RunContext) -> list[Case]:
    claims = context.shard.turns(context.claims)
    if not claims:
        return []
    with context.progress.working(f"Trying {counted(len(claims), 'claim')}"):
        return await asyncio.gather(*(try_claim(context, claim, "claims") for claim in claims))


def _inputs(context: RunContext, panel: ReviewerPool) -> str:
    snapshot = context.snapshot
    judges = (context.settings.model_dump(), context.covenants, panel.prompts.texts if panel.models else None)
    claims = [claim.model_dump() for claim in context.claims]
    return digest(snapshot.base.id, snapshot.head.id, vars(context.intent), claims, judges)


def _redacted(context: RunContext, verdict: Verdict) -> Verdict:
    data = map_strings(context.redact, verdict.model_dump(mode="json"))
    for finding, redacted in zip(verdict.findings, data["findings"], strict=True):
        # A proof file lost its real keys before it was tried, and must replay as it ran.
        if finding.proof and finding.proof.kind == "file":
            redacted["proof"]["content"] = finding.proof.content
    return Verdict.model_validate(data)
