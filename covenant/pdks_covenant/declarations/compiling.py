"""Compile valid settings to a policy."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import cast

from pdks_covenant.calls import CHANGE_SET, SESSION
from pdks_covenant.declarations import reading
from pdks_covenant.declarations.reading import Data
from pdks_covenant.declarations.settings import CovenantSettings, RuleSettings
from pdks_covenant.declarations.short_forms import spell_out
from pdks_covenant.declarations.soundness import written
from pdks_covenant.gates.config.compiling import compile_gates
from pdks_covenant.gates.config.patterns import glob_regex, readings
from pdks_covenant.patterns import globs
from pdks_covenant.policy import COMPILED, Policy
from pdks_covenant.policy_types import HabitsData, ProtectedEntry, RuleData, WitnessData

BOTH = [SESSION, CHANGE_SET]
_SURFACES = {"disciplines": BOTH, "sessionDisciplines": [SESSION], "changeSetDisciplines": [CHANGE_SET]}


def compile_policy(
    settings: CovenantSettings, config_name: str | None, other_names: Sequence[str] = ()
) -> Policy:
    """Compile the settings. The policy also protects the config, its compiled form and its other names."""
    entries, git = settings.entries, settings.git_adapter
    paths = [path for path in settings.protected_paths if normal_entry(path) != config_name]
    protected = _protected(paths, BOTH)
    if config_name:
        protected.append({"entry": config_name, "surfaces": BOTH, "is_config": True})
    protected += map(_protected_file, settings.guardrails.protected_files)
    protected += _protected(git["protectedPaths"], [CHANGE_SET])
    for name in other_names:
        protected.append({"entry": name, "surfaces": [SESSION], "unlisted": True})
    protected.append({"entry": COMPILED, "surfaces": [SESSION], "unlisted": True, "unwatched": True})
    habits = {
        **settings.habits.model_dump(exclude={"workflows"}),
        "rules": [each.model_dump() for flow in settings.habits.workflows for each in flow.rules],
    }
    witness = settings.witness and settings.witness.model_dump(by_alias=True)
    return Policy(
        {
            "rules": [_rule(entry, _SURFACES[name]) for name, _, entry in entries if not entry.draft],
            "gates": compile_gates(settings),
            "habits": cast(HabitsData, habits),
            "drafts": [entry.id for _, _, entry in entries if entry.draft],
            "protected": protected,
            "witness": cast(WitnessData | None, witness),
            "log_path": settings.telemetry.log_path,
            "git_posture": git["enforce"],
        }
    )


def normal_entry(path: str) -> str:
    return re.sub(r"^(\./+)+|(?<=.)/+$", "", path.strip())


def _protected(paths: Iterable[str], surfaces: list[str]) -> list[ProtectedEntry]:
    entries = [entry for entry in dict.fromkeys(map(normal_entry, paths)) if entry.strip("./")]
    return [_protected_path(entry, surfaces) for entry in entries]


def _protected_path(entry: str, surfaces: list[str]) -> ProtectedEntry:
    glob = entry.lstrip("/")
    if not globs.is_glob(glob):
        return {"entry": entry, "surfaces": surfaces}
    start, depth = where_to_look(glob)
    pattern = f"^{globs.translate(glob)}(?:/|$)"
    return {"entry": entry, "surfaces": surfaces, "pattern": pattern, "start": start, "depth": depth}


def _protected_file(glob: str) -> ProtectedEntry:
    """Compile a `protected_files` glob: a bare name matches at any depth, and a folder only itself."""
    is_anchored = all("/" in each for each in readings(glob))
    start, depth = where_to_look(glob.removeprefix("./").lstrip("/") if is_anchored else "**")
    return {
        "entry": glob,
        "surfaces": BOTH,
        "pattern": glob_regex(glob),
        "only_pattern": True,
        "start": start,
        "depth": depth,
    }


def where_to_look(glob: str) -> tuple[str, int | None]:
    """Return the folder that holds every match of the glob, and how deep a match can lie."""
    folder, slash, _ = re.split(r"[*?[{\\]", glob)[0].rpartition("/")
    return folder + slash, None if "**" in glob else glob.count("/") + 1


def _rule(entry: RuleSettings, surfaces: list[str]) -> RuleData:
    declaration = written(entry) if entry.declare else spell_out(entry)
    reads, witness = reading.all_read(declaration), declaration.get("witness", {})
    needs = {
        "changes": "changes" in reads,
        "person": _asks_a_person(declaration["extract"]),
        "unknown": bool(entry.require_precedent and entry.require_precedent.model_extra),
    }
    runnable: Data = {"sources": {}, "supply": {}, **declaration}
    runnable["extract"] = {
        name: list(map(_signed, steps)) for name, steps in reading.pipelines(declaration).items()
    }
    if "scope" in declaration:
        runnable["scope"] = _signed(declaration["scope"])
    if witness:
        runnable["witness"] = witness["relate"]
    return {
        "id": entry.id,
        "form": entry.form,
        "why": re.sub(r"[\r\n]+", " ", entry.why).strip(),
        "enforce": entry.enforce,
        "surfaces": [SESSION] if entry.forbid_command else surfaces,
        "reads": sorted(reads),
        "axes": reading.axes(declaration),
        "needs": [name for name, needed in needs.items() if needed],
        "witness_needs_person": _asks_a_person(witness.get("extract", {})),
        "declaration": runnable,
    }


def _asks_a_person(extract: Data) -> bool:
    return any(step["op"] == "userTexts" for step in reading.steps(extract))


def _signed(step: Data) -> Data:
    """Add a signature to the step. Steps with the same one give the same result on the same items."""
    return {**step, "as": json.dumps(step, sort_keys=True)}
