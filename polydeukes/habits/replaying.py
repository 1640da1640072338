"""Replay one rule against every project's history."""

from collections.abc import Iterator

from pdks_covenant.habits import thresholds
from pdks_covenant.habits.rules import MinedRule
from pdks_covenant.habits.scoring import Score, provenance, score
from polydeukes.habits import records
from polydeukes.habits.projects import Library
from polydeukes.habits.records import Json
from polydeukes.habits.upkeep import adopted_rules, in_the_hooks, upkeep


def replay(library: Library, name: str, projects: list[str]) -> Json:
    rule = MinedRule.parse(name)
    scored = list(_mined(library, rule, projects) if rule else _configured(library, name, projects))
    rows = [
        {"provenance": provenance(found, [other for other, _ in scored if other is not found]), **row}
        for found, row in sorted(scored, key=lambda it: (-it[0].ratio, -it[0].of, it[1]["project"]))
        if found.of or found.stops or row["project"] == library.here
    ]
    return {"schema": 1, "rule": name, "enforceable": not rule or rule.is_enforceable, "projects": rows}


def _mined(library: Library, rule: MinedRule, projects: list[str]) -> Iterator[tuple[Score, Json]]:
    for project in projects:
        history = library.history(project, rule.subject)
        found = score(rule, history.runs)
        row = {**_row(project, found), **records.support(rule, found, history.runs), "notes": history.notes}
        for adopted, mined_at in adopted_rules(library.settings(project)):
            row |= upkeep(library, history, rule, mined_at) if adopted.name == rule.name else {}
        yield found, row


def _configured(library: Library, name: str, projects: list[str]) -> Iterator[tuple[Score, Json]]:
    from polydeukes.habits.configured import judge_named, score_configured

    judge = judge_named(library.root, name)
    for project in projects:
        found, recent = score_configured(judge, library, project)
        row = {**_row(project, found), **records.figures(found), **recent, "notes": []}
        yield found, row | (in_the_hooks(library, project, name) if project == library.chosen(None) else {})


def _row(project: str, found: Score) -> Json:
    return {"project": project, "underFloor": found.of < thresholds.FEWEST_INSTANCES}
