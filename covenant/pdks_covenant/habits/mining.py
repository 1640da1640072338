"""Find the steps that repeat in one project, and the rules that its history supports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from pdks_covenant.habits import thresholds
from pdks_covenant.habits.command_kinds import slug
from pdks_covenant.habits.rules import AT_MOST_ONE, EXACTLY_ONE, IMPLIES, VERIFY, MinedRule
from pdks_covenant.habits.runs import NOT_RUN, HistoryRun, HistoryStep, parts_of
from pdks_covenant.habits.scoring import Instance, Score, score


@dataclass(frozen=True)
class MinedSubject:
    """One kind of step with consequences, and the rules that were mined for it."""

    kind: str
    instances: list[Instance]
    in_short_runs: list[Instance]
    rules: list[tuple[MinedRule, Score]]
    """The candidates, best kept first."""
    steps: list[str]
    """Its workflow: a verification, what usually comes first, and itself."""

    @property
    def is_under_floor(self) -> bool:
        return len(self.instances) < thresholds.FEWEST_INSTANCES

    @property
    def own_rules(self) -> list[tuple[MinedRule, Score]]:
        return [(rule, found) for rule, found in self.rules if found.is_own]

    @property
    def regret(self) -> int:
        """Return how often the step that usually comes first was left out."""
        return len({id(step) for rule, found in self.own_rules for _, step in found.exceptions})


def mine(runs: Sequence[HistoryRun], kinds: Sequence[str], verifications: int) -> list[MinedSubject]:
    slugs, made = set(map(slug, kinds)), dict[str, list[Instance]]()
    for run in runs:
        for step in run.steps:
            if step.part.slug in slugs and step.outcome != NOT_RUN:
                made.setdefault(step.part.kind, []).append((run, step))
    subjects = [_subject(kind, instances, verifications) for kind, instances in made.items()]
    return sorted(subjects, key=lambda it: (-it.regret, -len(it.instances), it.kind))


def _subject(kind: str, made: list[Instance], verifications: int) -> MinedSubject:
    instances = [(run, step) for run, step in made if not run.is_short]
    short = [(run, step) for run, step in made if run.is_short]
    if len(instances) < thresholds.FEWEST_INSTANCES:
        return MinedSubject(kind, instances, short, [], [])
    runs, guards = list(dict.fromkeys(run for run, _ in made)), _guards(kind, instances)
    floors = {MinedRule(AT_MOST_ONE, kind): thresholds.OWN}
    floors |= {
        MinedRule(shape, kind, it): thresholds.PRIOR_CANDIDATE
        for it in guards
        for shape in (IMPLIES, EXACTLY_ONE)
    }
    if verifications >= thresholds.FEWEST_VERIFICATIONS:
        floors[MinedRule(VERIFY, kind)] = thresholds.VERIFY_CANDIDATE
    scored = ((rule, score(rule, runs)) for rule in floors)
    rules = [(rule, found) for rule, found in scored if found.ratio >= floors[rule]]
    rules.sort(key=lambda it: (-it[1].ratio, -it[1].of, it[0].name))
    needs_verifying = any(rule.pattern == VERIFY and found.is_own for rule, found in rules)
    has_one = any(step.part.verifies and step.part.kind in guards for run in runs for step in run.steps)
    first = [_usual_verification(runs)] if needs_verifying and not has_one else []
    return MinedSubject(kind, instances, short, rules, [*first, *guards, kind])


def _guards(kind: str, instances: list[Instance]) -> list[str]:
    """Return the steps that precede this kind, in the order in which they usually come."""
    distances: dict[str, list[int]] = {}
    for run, step in instances:
        earlier = reversed(before(run, step))
        nearest = {
            each.part.kind: far for far, each in reversed(list(enumerate(earlier))) if each.part.is_command
        }
        for guard, far in nearest.items():
            distances.setdefault(guard, []).append(far)
    usual = [
        guard
        for guard, seen in distances.items()
        if slug(guard) != slug(kind) and len(seen) / len(instances) >= thresholds.PRIOR_CANDIDATE
    ]
    best = sorted(usual, key=lambda guard: (-len(distances[guard]), mean(distances[guard]), guard))
    return sorted(best[: thresholds.MOST_GUARDS], key=lambda guard: -mean(distances[guard]))


def before(run: HistoryRun, step: HistoryStep) -> list[HistoryStep]:
    return [each for each in run.steps[: run.steps.index(step)] if each.outcome != NOT_RUN]


def _usual_verification(runs: list[HistoryRun]) -> str:
    """Return the usual verification's kind, or its full text where only some commands of that kind count."""
    steps = (step for run in runs for step in (run.earlier_pass, *run.steps) if step and step.part.verifies)
    seen = Counter((step.part.kind, step.part.text) for step in steps)
    names, vocabulary = Counter[str](), runs[0].vocabulary
    for (kind, text), count in seen.items():
        is_enough = any(part.verifies for part in parts_of(kind, vocabulary))
        names[kind if is_enough else vocabulary.shown(text)] += count
    return min(names, key=lambda name: (-names[name], name))
