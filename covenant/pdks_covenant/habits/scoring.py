"""Score how well a history keeps a rule, with the steps behind each figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pdks_covenant.habits import thresholds
from pdks_covenant.habits.rules import AT_MOST_ONE, EXACTLY_ONE, MinedRule
from pdks_covenant.habits.runs import FAILED, NOT_RUN, HistoryRun, HistoryStep

Instance = tuple[HistoryRun, HistoryStep]


@dataclass
class Score:
    """How often a history keeps one rule, and the exceptions."""

    kept: list[Instance] = field(default_factory=list)
    exceptions: list[Instance] = field(default_factory=list)
    """For a rule that is counted over runs, the first instance of each."""
    stops: list[Instance] = field(default_factory=list)
    """Every step that the gate would have stopped, also in the runs that are too short to count."""
    clean: int = 0

    @property
    def holds(self) -> int:
        return len(self.kept)

    @property
    def of(self) -> int:
        return len(self.kept) + len(self.exceptions)

    @property
    def ratio(self) -> float:
        return self.holds / self.of if self.of else 0

    @property
    def is_own(self) -> bool:
        return self.ratio >= thresholds.OWN


def score(
    rule: MinedRule, runs: Iterable[HistoryRun], *, within_run: bool = False, since: float = 0
) -> Score:
    found = Score()
    for run in runs:
        attempts = [step for step in run.steps if rule.is_about(step) and step.call.at >= since]
        stopped = (
            [step for step in rule.stops(run, within_run=within_run) if step in attempts] if attempts else []
        )
        found.stops += [(run, step) for step in stopped]
        made = [step for step in attempts if step.outcome != NOT_RUN]
        if run.is_short or not made:
            continue
        for unit in [made] if rule.pattern in (AT_MOST_ONE, EXACTLY_ONE) else [[step] for step in made]:
            broken = [step for step in unit if step in stopped]
            if rule.pattern == EXACTLY_ONE and sum(map(rule.is_guard, run.steps)) != 1:
                broken = unit
            (found.exceptions if broken else found.kept).append((run, unit[0]))
            found.clean += bool(broken) and all(step.outcome != FAILED for step in broken)
    return found


def provenance(here: Score, elsewhere: Sequence[Score]) -> str:
    if here.is_own:
        return "own"
    keepers = sum(it.is_own and it.of >= thresholds.FEWEST_INSTANCES for it in elsewhere)
    return "borrowed" if keepers >= thresholds.PROJECTS_TO_BORROW_FROM else "neither"


def freshness(holds: int, of: int) -> str:
    if of < thresholds.FEWEST_INSTANCES:
        return "too early to tell"
    return "fresh" if holds / of >= thresholds.OWN else "stale"


def is_often_overridden(blocked: int, witnessed: int) -> bool:
    """Return whether people often override the rule. An overridden block leaves one row of each kind."""
    return witnessed >= max(thresholds.FEWEST_OVERRIDES, thresholds.OFTEN_OVERRIDDEN * blocked)
