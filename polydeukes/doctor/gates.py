"""Check what gates need of the machine."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.text import counted, some_of
from pdks_covenant.gates.rule_checks import command_for
from polydeukes.config.loading import load
from polydeukes.diagnosis import Diagnosis
from polydeukes.doctor.scopes import INSTALL_PLUGIN, has_plugin
from polydeukes.git_hook_files.installing import (
    INSTALL_SHARED,
    block_of,
    file_to_write,
    hooks_wanted,
    will_run,
)
from polydeukes.git_hook_files.places import hook_file, hooks_folder, read_script, why_shared
from polydeukes.hosts.adapters import in_use
from polydeukes.project.places import Project
from polydeukes.review.project_rules import rules_on_disk


def requirements(root: Path) -> Diagnosis | None:
    gates = _gates(root)
    runs = (gate["action"].get("command") for each in gates.get("events", {}).values() for gate in each)
    programs = [argv[0] for argv in runs if argv and "{" not in argv[0] and argv[0] != "pdks"]
    wanted = list(dict.fromkeys([*gates.get("requirements", ()), *programs]))
    if missing := [name for name in wanted if not _can_run(root, name)]:
        return Diagnosis("warn", f"Gates need {some_of(missing, 10)}.", "Install them, or put them on PATH.")
    return Diagnosis("ok", some_of(wanted, 10)) if wanted else None


def rules(root: Path) -> Diagnosis | None:
    gates = _gates(root)
    found = rules_on_disk(str(root), gates["rules_folder"]) if gates else []
    checked = [rule for rule in found if rule["check"]]
    if stuck := [
        it["id"] for it in checked if not _can_run(root, command_for([it], gates["rule_runners"])[0][0])
    ]:
        fix = "Make each executable, or name its runner under `rules.run`."
        return Diagnosis("fail", f"The checks of {some_of(stuck, 10)} cannot be run.", fix)
    return (
        Diagnosis("ok", f"{counted(len(found), 'rule')}, {counted(len(checked), 'check')}") if found else None
    )


def reviewer(root: Path) -> Diagnosis | None:
    awaited = [kind for kind, _ in _gates(root).get("reviews", ()) if kind.startswith("polydeukes:")]
    if not awaited or has_plugin(root):
        return None
    detail = f"A gate waits for {awaited[0]}, which comes with the Claude Code plugin. That is not installed."
    return Diagnosis("warn", detail, f"Name another subagent in the gate, or {INSTALL_PLUGIN}.")


def git_hooks(root: Path) -> Diagnosis | None:
    project = Project(os.path.realpath(root))
    wanted = hooks_wanted(_gates(root), for_agents=bool(project.top and in_use(root)))
    if not wanted:
        return None
    folder = hooks_folder(str(Repository.discover(root).root))
    absent = [hook for hook in wanted if not will_run(project, hook)]
    scripts = {hook: read_script(hook_file(folder, hook)) for hook in wanted}
    outdated = [hook for hook in wanted if block_of(project, hook, wanted) not in scripts[hook]]
    if not absent and not outdated:
        return Diagnosis("ok", ", ".join(wanted))
    first = (absent or outdated)[0]
    detail = (
        f"Not installed: {', '.join(absent)}. A clone does not bring git's hooks."
        if absent
        else f"Not as this pdks writes them: {', '.join(outdated)}."
    )
    if why := why_shared(project, file_to_write(project, hook_file(folder, first))):
        fix = f"{hook_file(folder, first)} {why}, so only {INSTALL_SHARED} edits it."
    else:
        fix = "Run `pdks githook install`. `pdks init` and an agent session's start do the same."
    return Diagnosis("warn", detail, fix)


def _gates(root: Path) -> Mapping[str, Any]:
    """Return the gates; none if the config does not load, which its own check reports."""
    try:
        return load(str(root)).policy.gates
    except PdksError:
        return {}


def _can_run(root: Path, program: str) -> bool:
    return shutil.which(os.path.join(root, program) if os.sep in program else program) is not None
