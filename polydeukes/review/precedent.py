"""Give a run of verify its past, and its agents their precedent."""

from pdks_core.snapshot import Selection
from pdks_memory.settings import MemorySettings
from pdks_memory.usage import CITED, UsageLog
from pdks_verify.context import RunContext
from pdks_verify.verdict import Verdict
from polydeukes.ledger.store import Ledger
from polydeukes.precedent.archive import Archive
from polydeukes.precedent.prior_runs import branch_of, read_past, verdicts_on


def apply_precedent(
    context: RunContext, selection: Selection, settings: MemorySettings | None, *, afresh: bool
) -> None:
    snapshot = context.snapshot
    archive = Archive(Ledger(snapshot.repository))
    end_of_range = (selection.base or "").replace("...", "..").partition("..")[2]
    context.branch = context.branch or branch_of(snapshot, selection.head or end_of_range)
    earlier = verdicts_on(snapshot, context.branch, archive)
    context.past = read_past(context, archive, [] if afresh else earlier)
    if any(each.model for each in (*context.settings.proposers, *context.settings.adversaries)):
        from polydeukes.precedent.for_agents import ReviewPrecedent

        own = {verdict.id for verdict in earlier}
        context.precedent = ReviewPrecedent(context, settings or MemorySettings(), archive, own)


def log_citations(context: RunContext, verdict: Verdict) -> None:
    if cited := sorted({record for finding in verdict.findings for record in finding.precedent}):
        UsageLog(context.snapshot.repository.root, context.redact).append(CITED, verdict.id, cited)
