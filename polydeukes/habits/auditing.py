"""Implement `pdks habits audit`."""

from collections.abc import Iterator

from pdks_core.errors import PdksError
from pdks_core.sections import nearest
from pdks_covenant.habits import thresholds
from pdks_covenant.habits.command_kinds import slug
from pdks_covenant.habits.mining import MinedSubject, mine
from pdks_covenant.habits.rules import MinedRule
from pdks_covenant.habits.runs import NOT_RUN, HistoryRun, HistoryStep
from pdks_covenant.habits.scoring import Score, provenance, score
from polydeukes.habits import records
from polydeukes.habits.projects import Library, ProjectHistory
from polydeukes.habits.records import Json
from polydeukes.habits.upkeep import adopted_rules, upkeep
from polydeukes.hosts.journal_reading import Reading


def subjects_of(history: ProjectHistory) -> list[MinedSubject]:
    return mine(history.runs, history.vocabulary.subjects, history.counts["verifications"])


def audit(library: Library, projects: list[str], *, with_borrowed: bool) -> Json:
    histories = {name: library.history(name) for name in (library.projects if with_borrowed else ())}
    found = []
    for name in projects:
        adopted = adopted_rules(library.settings(name))
        history = library.history(name, *(rule.subject for rule, _ in adopted))
        others = [it for it in histories.values() if it.project != name]
        found.append(
            {
                "project": name,
                **{key: history.counts[key] for key in ("sessions", "runs", "calls")},
                "hasVerifications": history.counts["verifications"] >= thresholds.FEWEST_VERIFICATIONS,
                "subjects": [_subject(subject, history, others) for subject in subjects_of(history)],
                "adopted": [
                    {"rule": rule.name, **upkeep(library, history, rule, mined_at)}
                    for rule, mined_at in adopted
                ],
                "notes": history.notes,
            }
        )
    return {"schema": 1, "projects": found}


def _subject(subject: MinedSubject, history: ProjectHistory, others: list[ProjectHistory]) -> Json:
    scored = list(subject.rules)
    if not subject.is_under_floor:
        scored += _from_elsewhere(subject, history, others)
    rules = [
        {
            "name": rule.name,
            "pattern": rule.pattern,
            "provenance": provenance(found, [score(rule, other.runs) for other in others]),
            **records.support(rule, found, history.runs),
        }
        for rule, found in scored
    ]
    return {
        "step": subject.kind,
        "instances": len(subject.instances),
        "inShortRuns": len(subject.in_short_runs),
        "underFloor": subject.is_under_floor,
        "proposable": bool(subject.own_rules),
        "steps": subject.steps if subject.own_rules else [],
        "rules": rules,
    }


def _from_elsewhere(
    subject: MinedSubject, history: ProjectHistory, others: list[ProjectHistory]
) -> Iterator[tuple[MinedRule, Score]]:
    theirs = (it for other in others for it in subjects_of(other) if it.kind == subject.kind)
    rules = {rule.name: rule for it in theirs for rule, _ in it.own_rules}
    for name in sorted(rules.keys() - {rule.name for rule, _ in subject.rules}):
        here = score(rules[name], history.runs)
        if provenance(here, [score(rules[name], other.runs) for other in others]) == "borrowed":
            yield rules[name], here


def show(library: Library, project: str, figure: str) -> Json:
    """Return the records behind a step, a rule, or one of the counts."""
    if figure in ("sessions", "runs", "calls", "verifications"):
        runs = library.runs(project, Reading(library.settings(project).vocabulary()))
        found = list(_counted(figure, runs))
    elif rule := MinedRule.parse(figure):
        found = _behind_rule(rule, library.history(project, rule.subject))
    else:
        runs = iter(library.history(project, figure).runs)
        made = ((run, step) for run in runs for step in run.steps if step.outcome != NOT_RUN)
        found = [records.record(run, step) for run, step in made if step.part.slug == slug(figure)]
        if not found:
            known = [subject.kind for subject in subjects_of(library.history(project))]
            fix = nearest(figure, known, "steps") if known else ""
            raise PdksError(f"The journals of {project} hold no {figure!r}.", fix)
    return {"schema": 1, "project": project, "figure": figure, "records": found}


def _behind_rule(rule: MinedRule, history: ProjectHistory) -> list[Json]:
    found = score(rule, history.runs)
    judged: dict[HistoryStep, tuple[HistoryRun, bool | None]] = {
        step: (run, None) for run, step in found.stops
    }
    judged |= {step: (run, True) for run, step in found.kept}
    judged |= {step: (run, False) for run, step in found.exceptions}
    stopped = {step for _, step in found.stops}
    rows = (
        {**records.record(run, step), "holds": holds, "stopped": step in stopped}
        for step, (run, holds) in judged.items()
    )
    return sorted(rows, key=lambda row: row["at"])


def _counted(figure: str, runs: Iterator[HistoryRun]) -> Iterator[Json]:
    """Yield the first step of each session, run or call that the figure counts."""
    seen: set[object] = set()
    for run in runs:
        run.index = -1
        for step in () if figure == "runs" and run.is_short else run.steps:
            unit = {"sessions": run.session, "runs": run, "calls": step.call, "verifications": step}[figure]
            is_counted = figure != "verifications" or (step.part.verifies and step.outcome != NOT_RUN)
            if is_counted and unit not in seen:
                seen.add(unit)
                yield records.record(run, step)
