"""Implement `pdks habits propose` and `adopt`, and the corrections of `audit`."""

import json
import time
from pathlib import Path

from pydantic import ValidationError

from pdks_core.errors import PdksError
from pdks_core.files import state_folder, write_atomically
from pdks_core.state import STATE_FOLDER
from pdks_core.telemetry import timestamp
from pdks_core.text import counted
from pdks_core.yaml12 import parse_yaml
from pdks_covenant.habits import thresholds
from pdks_covenant.habits.command_kinds import slug
from pdks_covenant.habits.mining import MinedSubject
from pdks_covenant.habits.settings import HabitSettings, HabitWorkflow
from pdks_verify.claims import what_is_wrong
from polydeukes.config.appending import with_section_replaced
from polydeukes.config.discovery import LARGEST, NAMES, find_name
from polydeukes.config.loading import load_unchecked
from polydeukes.config.yaml_text import as_yaml
from polydeukes.habits import records
from polydeukes.habits.auditing import subjects_of
from polydeukes.habits.projects import Library
from polydeukes.habits.records import Json
from polydeukes.setup import scaffold
from polydeukes.user_files import read_user_file

_MOST_CITED = 50


def name_for(step: str) -> str:
    return (
        "".join(letter if letter.isalnum() or letter in "._" else "-" for letter in step).strip(".-")
        + "-checked"
    )


def workflow_of(subject: MinedSubject, mined_at: str) -> HabitWorkflow:
    rules = [
        {"rule": rule.name, "enforce": "advise", "holds": it.holds, "of": it.of}
        for rule, it in subject.own_rules
    ]
    steps = [{"do": step, "on_failure": "blocked"} for step in subject.steps]
    return HabitWorkflow.model_validate(
        {"id": name_for(subject.kind), "mined_at": mined_at, "steps": steps, "rules": rules}
    )


def propose(library: Library, project: str, step: str) -> Json:
    history = library.history(project, step)
    subject = next((it for it in subjects_of(history) if slug(it.kind) == slug(step)), None)
    answer: Json = {"schema": 1, "project": project, "step": step, "workflow": None, "file": None, "paths": 0}
    if subject is None or subject.is_under_floor:
        seen = counted(len(subject.instances) if subject else 0, "time")
        return answer | {"why": f"{step} occurs {seen}, under the floor of {thresholds.FEWEST_INSTANCES}."}
    if not subject.own_rules:
        return answer | {"why": f"This project's history supports no rule on {step}."}
    workflow = workflow_of(subject, timestamp(time.time() * 1000))
    paths, refusal = workflow.admission(history.vocabulary)
    if refusal:
        return answer | {"why": f"Its workflow is refused. {refusal}"}
    data, stopped = workflow.model_dump(exclude_none=True), {}
    for rule, found in subject.own_rules:
        stopped[rule.name] = [records.record(run, each) for run, each in found.stops]
    path = _write(library.root, workflow.id, as_yaml({"workflow": data}) + _evidence(subject, stopped))
    return answer | {
        "workflow": data,
        "file": str(path),
        "paths": paths,
        "wouldHaveStopped": stopped,
        "why": "",
    }


def adopt(root: Path, wanted: str) -> tuple[HabitWorkflow, int, str]:
    """Adopt a proposal. Return it with the paths that were walked, and the reason if it is refused."""
    saved = root / STATE_FOLDER / "proposals" / f"{name_for(wanted.removesuffix('-checked'))}.yaml"
    path = Path(wanted) if Path(wanted).is_file() else saved
    if not path.is_file():
        raise PdksError(f"There is no proposal {wanted!r}.", "Write one with `pdks habits propose STEP`.")
    data = parse_yaml(read_user_file(path, "proposal", LARGEST), str(path)).data
    try:
        workflow = HabitWorkflow.model_validate(data.get("workflow") if isinstance(data, dict) else None)
    except ValidationError as error:
        raise PdksError(f"{path} holds no workflow: {what_is_wrong(error)}.", "Propose it again.") from None
    settings = _written(root)
    paths, refusal = workflow.admission(settings.vocabulary())
    if not refusal:
        others = [each for each in settings.workflows if each.id != workflow.id]
        _save(root, settings.model_copy(update={"workflows": [*others, workflow]}))
    return workflow, paths, refusal


def correct(root: Path, counted_too: list[str], discounted: list[str]) -> None:
    if not all(pattern.strip("* ") for pattern in (*counted_too, *discounted)):
        raise PdksError("That would match every command.", "Name one, such as `make ci`.")
    settings = _written(root)
    steps = {slug(kind): kind for kind in settings.vocabulary().subjects}
    for pattern in counted_too:
        if step := steps.get(slug(" ".join(pattern.split()))):
            raise PdksError(
                f"`{step}` is a step that needs a verification, so it cannot count as one.",
                "Give --correct the command that checks your work, such as `make ci`. "
                f"To see this step's records, use --show {slug(step)}.",
            )
    verify = [it for it in dict.fromkeys([*settings.verify, *counted_too]) if it not in discounted]
    not_verify = [it for it in dict.fromkeys([*settings.not_verify, *discounted]) if it not in counted_too]
    _save(root, settings.model_copy(update={"verify": verify, "not_verify": not_verify}))


def _written(root: Path) -> HabitSettings:
    """Read the habit settings, also from a config whose workflow is refused, so that it can be replaced."""
    return load_unchecked(str(root)).habits if find_name(str(root)) else HabitSettings()


def _save(root: Path, settings: HabitSettings) -> None:
    path = root / (find_name(str(root)) or NAMES[0])
    section = {key: value for key, value in settings.model_dump(exclude_none=True).items() if value}
    scaffold.write_all({path: with_section_replaced(path, "habits", section)})


def _write(root: Path, name: str, text: str) -> Path:
    try:
        path = state_folder(root) / "proposals" / f"{name}.yaml"
        write_atomically(path, text.encode())
    except OSError as error:
        raise PdksError(f"Cannot write the proposal: {error}.") from None
    return path


def _evidence(subject: MinedSubject, stopped: dict[str, list[Json]]) -> str:
    lines = [f"Mined from {len(subject.instances)} instances. What each rule would have stopped:"]
    for name, found in stopped.items():
        lines.append(f"{name}: {len(found) or 'nothing'}")
        lines += [f"  {it['at']} {json.dumps(it['id'])}" for it in found[:_MOST_CITED]]
    return "".join(f"\n# {line}" for line in lines) + "\n"
