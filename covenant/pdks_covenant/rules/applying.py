"""Apply one rule to one file change or command."""

from __future__ import annotations

from pdks_covenant.patterns.searcher import Texts
from pdks_covenant.policy import CONTENT_SOURCES
from pdks_covenant.rules.evaluation import Evaluation, SuppliedPassError
from pdks_covenant.rules.items import UnjudgeableError
from pdks_covenant.rules.sources import CallSources
from pdks_covenant.rulings import (
    ADVISED,
    BLOCKED,
    NO_OBSERVATION,
    PASSED,
    SKIPPED,
    SUPPLY_PASS,
    WITNESSED,
    Ruling,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy import Rule

# With the history too: the very command that a precedent asks for may write a file.
_BEYOND_THE_PATH = CONTENT_SOURCES | {"file", "transcript", "sidecar"}


def rule_on(
    rule: Rule, call_sources: CallSources, offers: frozenset[str], *, blocking: bool
) -> Ruling | None:
    """Return the rule's ruling on this call, or None if the call is out of its scope.

    `offers` is what the surface has, of what a rule may need.
    """
    is_opaque = call_sources.change is not None and call_sources.change.is_opaque
    try:
        call_sources = _as_the_rule_sees_it(rule, call_sources)
        evaluation = Evaluation(rule.declaration, call_sources)
        if not evaluation.in_scope():
            return None
        if not rule.needs <= offers or (is_opaque and rule.reads & _BEYOND_THE_PATH):
            return Ruling(SKIPPED, rule.id, call_sources.subject, skip=NO_OBSERVATION)
        broken = evaluation.broken()
    except SuppliedPassError:
        return Ruling(SKIPPED, rule.id, call_sources.subject, skip=SUPPLY_PASS)
    except UnjudgeableError as error:
        if is_opaque:
            return Ruling(SKIPPED, rule.id, call_sources.subject, skip=NO_OBSERVATION)
        headline = f"discipline '{rule.id}' cannot judge {call_sources.subject}: {error}"
        return Ruling(BLOCKED, rule.id, call_sources.subject, headline)
    if not broken:
        return Ruling(PASSED, rule.id, call_sources.subject)

    from pdks_covenant.rules.breaks import breaks_of

    outcome = BLOCKED if blocking and rule.blocks else ADVISED
    has_witness = "witness" in rule.declaration and ("person" in offers or not rule.witness_needs_person)
    if outcome == BLOCKED and has_witness and evaluation.witness_holds():
        outcome = WITNESSED
    breaks = [
        each for entry, offending in broken for each in breaks_of(entry, offending, call_sources.change)
    ]
    more = len(broken[0][1]) - 1
    headline = f"discipline '{rule.id}' broken on {call_sources.subject}: {breaks[0].message}"
    return Ruling(
        outcome,
        rule.id,
        call_sources.subject,
        f"{headline} (+{more})" if more else headline,
        breaks,
        why=rule.why,
    )


def _as_the_rule_sees_it(rule: Rule, call_sources: CallSources) -> CallSources:
    """Treat a file that moves into the rule's scope as new, and one that moves out as deleted."""
    change = call_sources.change
    if change is None or change.counterpart is None or not rule.is_scoped_by_path:
        return call_sources
    if Evaluation(rule.declaration, call_sources).scope_takes(Texts([change.other_path or ""])):
        return call_sources
    return CallSources(call_sources.run_sources, change.counterpart)
