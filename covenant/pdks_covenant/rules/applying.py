"""One entry of the config on one world."""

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


def rule_on(rule: Rule, world: CallSources, offers: frozenset[str], *, blocking: bool) -> Ruling | None:
    """None if the world is out of its scope. `offers`: what the surface has, of what a rule may need."""
    is_opaque = world.change is not None and world.change.is_opaque
    try:
        world = _as_the_rule_sees_it(rule, world)
        evaluation = Evaluation(rule.declaration, world)
        if not evaluation.in_scope():
            return None
        if not rule.needs <= offers or (is_opaque and rule.reads & _BEYOND_THE_PATH):
            return Ruling(SKIPPED, rule.id, world.subject, skip=NO_OBSERVATION)
        broken = evaluation.broken()
    except SuppliedPassError:
        return Ruling(SKIPPED, rule.id, world.subject, skip=SUPPLY_PASS)
    except UnjudgeableError as error:
        if is_opaque:
            return Ruling(SKIPPED, rule.id, world.subject, skip=NO_OBSERVATION)
        headline = f"discipline '{rule.id}' cannot judge {world.subject}: {error}"
        return Ruling(BLOCKED, rule.id, world.subject, headline)
    if not broken:
        return Ruling(PASSED, rule.id, world.subject)

    from pdks_covenant.rules.breaks import breaks_of

    outcome = BLOCKED if blocking and rule.blocks else ADVISED
    has_valve = "witness" in rule.declaration and ("person" in offers or not rule.witness_needs_person)
    if outcome == BLOCKED and has_valve and evaluation.witness_holds():
        outcome = WITNESSED
    breaks = [each for entry, offending in broken for each in breaks_of(entry, offending, world.change)]
    more = len(broken[0][1]) - 1
    headline = f"discipline '{rule.id}' broken on {world.subject}: {breaks[0].message}"
    return Ruling(
        outcome, rule.id, world.subject, f"{headline} (+{more})" if more else headline, breaks, why=rule.why
    )


def _as_the_rule_sees_it(rule: Rule, world: CallSources) -> CallSources:
    """A file that moves into a rule's scope is new to it, and one that moves out is gone."""
    change = world.change
    if change is None or change.counterpart is None or not rule.is_scoped_by_path:
        return world
    if Evaluation(rule.declaration, world).scope_takes(Texts([change.other_path or ""])):
        return world
    return CallSources(world.scene, change.counterpart)
