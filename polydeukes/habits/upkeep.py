"""Say whether an adopted rule is still worth keeping. Only a person retires one."""

from collections import Counter

from pdks_covenant.habits.rules import MinedRule
from pdks_covenant.habits.scoring import freshness, is_often_overridden, score
from pdks_covenant.habits.settings import HabitSettings, milliseconds
from polydeukes.config.compiled import log_at
from polydeukes.config.loading import load_project
from polydeukes.habits.projects import Library, ProjectHistory
from polydeukes.habits.records import Json


def adopted_rules(settings: HabitSettings) -> list[tuple[MinedRule, str | None]]:
    named = (
        (MinedRule.parse(each.rule), flow.mined_at) for flow in settings.workflows for each in flow.rules
    )
    return [(rule, mined_at) for rule, mined_at in named if rule]


def upkeep(library: Library, history: ProjectHistory, rule: MinedRule, mined_at: str | None) -> Json:
    since = score(rule, history.runs, since=milliseconds(mined_at) if mined_at else 0)
    state = {
        "minedAt": mined_at,
        "since": {"holds": since.holds, "of": since.of},
        "freshness": freshness(since.holds, since.of),
    }
    return {**state, **in_the_hooks(library, history.project, rule.name)}


def in_the_hooks(library: Library, project: str, label: str) -> Json:
    """Count what the rule did in the hooks, from the log of judgments. Another project's is not read."""
    outcomes = Counter[str]()
    if project == library.chosen(None):
        config = load_project(library.root)
        log = log_at(str(library.root), None, config.telemetry.log_path if config else None)
        outcomes.update(row.outcome for row in log.newest_first() if row.label == label)
    counts = {name: outcomes[name] for name in ("passed", "advised", "blocked", "witnessed")}
    return {"live": counts, "oftenOverridden": is_often_overridden(counts["blocked"], counts["witnessed"])}
