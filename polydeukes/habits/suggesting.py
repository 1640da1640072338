"""Implement `pdks habits suggest`."""

from collections.abc import Sequence
from pathlib import Path

from pdks_covenant.habits.command_kinds import CommandKinds
from pdks_covenant.habits.mining import mine
from pdks_covenant.habits.recognition import Workflow, WorkflowMatch, recognise
from pdks_covenant.habits.runs import HistoryEntry, HistoryRun, parts_of
from polydeukes.habits.projects import Library
from polydeukes.habits.proposing import name_for
from polydeukes.habits.records import Json
from polydeukes.hosts.journal_reading import Reading

_SESSIONS_READ = 100


def suggest(root: Path, steps: Sequence[str] | None, folders: Sequence[Path] = ()) -> Json:
    """Suggest the next step after `steps`, shell lines that have succeeded, or else after the latest run."""
    library = Library(root, folders)
    project = library.chosen(None)
    settings = library.settings(project)
    vocabulary = settings.vocabulary()
    runs = sorted(
        library.runs(project, Reading(vocabulary), _SESSIONS_READ), key=lambda run: run.calls[-1].at
    )
    present = runs.pop() if steps is None and runs else _as_run(steps or (), vocabulary)
    adopted = [_workflow(it.id, [step.do for step in it.steps], vocabulary) for it in settings.workflows]
    known = {it.name: it for it in (*mined_workflows(runs, vocabulary), *adopted)}
    matches = recognise(present.steps, known.values(), runs, has_verified=bool(present.earlier_pass))
    answer = "silent" if not matches else "ambiguous" if len(matches) > 1 else "match"
    text = "\n".join(map(_in_words, matches)) or "These steps are not known to lie inside a workflow."
    return {"schema": 1, "answer": answer, "matches": list(map(_as_data, matches)), "text": text}


def mined_workflows(runs: Sequence[HistoryRun], vocabulary: CommandKinds) -> list[Workflow]:
    verifications = sum(step.part.verifies for run in runs for step in run.steps)
    subjects = mine(runs, vocabulary.subjects, verifications)
    return [_workflow(name_for(it.kind), it.steps, vocabulary) for it in subjects if it.own_rules]


def _workflow(name: str, lines: list[str], vocabulary: CommandKinds) -> Workflow:
    parts = [part for line in lines for part in parts_of(line, vocabulary)]
    return Workflow(name, tuple(it.kind for it in parts), frozenset(it.kind for it in parts if it.verifies))


def _as_run(lines: Sequence[str], vocabulary: CommandKinds) -> HistoryRun:
    run = HistoryRun("", vocabulary)
    for line in lines:
        run.calls.append(HistoryEntry(0, tool="Bash", line=line))
        run.calls[-1].exit = 0
    return run


def _as_data(match: WorkflowMatch) -> Json:
    kinds = match.workflow.kinds
    place = {"workflow": match.workflow.name, "steps": list(kinds), "position": match.position}
    record = {"wentOn": match.went_on, "of": match.of}
    return {**place, "next": match.next, "isLeadIn": match.is_lead_in, **record}


def _in_words(match: WorkflowMatch) -> str:
    kinds = match.workflow.kinds
    went_on = f" From here, {match.went_on} of {match.of} earlier runs went on to {kinds[-1]}."
    record = went_on if match.of else ""
    place = f"{match.position} of {len(kinds)} steps into {match.workflow.name}"
    place = f"These steps usually lead to {match.workflow.name}" if match.is_lead_in else place
    return f"{place}. Next: {match.next}.{record}"
