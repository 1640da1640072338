"""Read the packs that a config names: ours by name, and the project's own by path."""

from functools import cache
from pathlib import Path, PurePosixPath

from pdks_core.errors import PdksError
from pdks_core.sections import Problem, nearest
from pdks_covenant.gates.config.settings import Guardrails
from pdks_covenant.packs.compiling import SHIPPED, is_path, rule_ids, shipped_file
from pdks_covenant.packs.format import Pack
from polydeukes.config.discovery import LARGEST, InvalidPackError
from polydeukes.config.problems import ConfigSource, invalid, validated
from polydeukes.user_files import read_user_file


def read_packs(guardrails: Guardrails, source: ConfigSource, root: str | None) -> dict[str, Pack]:
    """Return the packs by their entries in the config. With no root, the project's own are left out."""
    packs: dict[str, Pack] = {}
    faults: list[Problem] = []
    for at, entry in enumerate(guardrails.packs):
        if fault := _fault_of(entry, root):
            faults.append((("guardrails", "packs", at), fault))
        elif pack := _read(entry, root):
            if any(other.name == pack.name for other in packs.values()):
                faults.append((("guardrails", "packs", at), f"A pack named `{pack.name}` is already listed."))
            packs[entry] = pack
    known = [name for pack in packs.values() for name in rule_ids(pack)]
    for name in guardrails.pack_rules if len(packs) == len(guardrails.packs) else ():
        if name not in known:
            hint = nearest(name, known, "rules") if known else "List its pack under `guardrails.packs`."
            faults.append((("guardrails", "pack_rules", name), f"No pack that is on has this rule. {hint}"))
    if faults:
        raise invalid(source.name, map(source.describe, faults))
    return packs


def _fault_of(entry: str, root: str | None) -> str | None:
    if not is_path(entry):
        hint = f"{nearest(entry, list(SHIPPED), 'packs')} The path of your own pack ends in .yaml."
        return None if entry in SHIPPED else f"There is no pack `{entry}`. {hint}"
    if entry.startswith(("/", "~")) or ".." in PurePosixPath(entry).parts or "\0" in entry:
        return "It should be a path from the project's root, and stay inside the project."
    if root and not Path(root, entry).is_file():
        return f"There is no file {entry}. Give the path from the project's root."
    return None


def _read(entry: str, root: str | None) -> Pack | None:
    if not is_path(entry):
        return _shipped(entry)
    if root is None:
        return None
    try:
        return validated(Pack, read_user_file(Path(root, entry), "pack", LARGEST), entry)[0]
    except PdksError as error:
        raise InvalidPackError(str(error)) from None


@cache
def _shipped(name: str) -> Pack:
    return validated(Pack, shipped_file(name).read_text(encoding="utf-8"), f"the pack {name}")[0]
