"""Checks of what a host's files say."""

import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.text import counted
from polydeukes.doctor.rows import Diagnosis
from polydeukes.json_text import JsonText
from polydeukes.project.places import last_call
from polydeukes.setup.adapters.registration import HookEntry, entries, in_use
from polydeukes.setup.adapters.settings import read_as_host, read_settings
from polydeukes.setup.adapters.table import ADAPTERS, CLAUDE_CODE, CODEX, Adapter
from polydeukes.setup.adapters.without_pdks import source_in

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def committed_entries(root: Path, adapter: Adapter) -> list[HookEntry]:
    """None from a broken file, which `events` reports."""
    try:
        return entries(adapter, read_as_host(root, adapter))
    except PdksError:
        return []


def any_registered(root: Path) -> Diagnosis:
    if adapters := in_use(root):
        return Diagnosis("ok", ", ".join(adapter.name for adapter in adapters))
    return Diagnosis("warn", "No agent has our hooks here.", f"Run `pdks adapter {'|'.join(ADAPTERS)} init`.")


def events(root: Path, adapter: Adapter) -> Diagnosis:
    settings = read_as_host(root, adapter)
    problems: dict[str, list[str]] = {}
    is_earlier = False
    for event in adapter.events:
        found, wanted = entries(adapter, settings, event), adapter.handler(event, source_in(settings.text))
        if not _problem(found, {**wanted, "command": adapter.earlier_command(event)}):
            is_earlier = True
        elif problem := _problem(found, wanted):
            problems.setdefault(problem, []).append(event)
    if problems:
        lines = (f"{problem} in {adapter.file}: {', '.join(names)}" for problem, names in problems.items())
        return Diagnosis("fail", "\n".join(lines), f"Run {adapter.init_command}.")
    for path, other in _readable_settings(root, adapter):
        if path != root / adapter.file and entries(adapter, other):
            return Diagnosis(
                "fail", f"Registered twice: also in {path}.", "Take our entries out of that file."
            )
    if is_earlier:
        detail = "An earlier release registered them. They work, but a teammate without pdks cannot read."
        return Diagnosis("warn", detail, f"Run {adapter.init_command}, and commit {adapter.file}.")
    return Diagnosis("ok", f"all {len(adapter.events)} are in {adapter.file}")


def switches(root: Path, adapter: Adapter) -> Diagnosis | None:
    if adapter is CLAUDE_CODE:
        name, off = '`"disableAllHooks": true`', True
        values = {path: it.data.get("disableAllHooks") for path, it in _readable_settings(root, adapter)}
    elif adapter is CODEX:
        name, off = "`hooks = false` under `features`", False
        files = (root / ".codex/config.toml", adapter.home() / "config.toml")
        values = {path: _hooks_feature(path) for path in files}
    else:
        return None
    strongest = next((path for path, value in values.items() if value is not None), None)
    if strongest and values[strongest] is off:
        return Diagnosis("fail", f"{strongest} turns every hook off.", f"Remove {name} from it.")
    return Diagnosis("ok", "hooks are not turned off")


def last_called(root: Path, adapter: Adapter) -> Diagnosis:
    when = last_call(str(root), adapter.name)
    if when is None:
        return Diagnosis(
            "warn", f"{adapter.title} has never called the hook here.", " ".join(adapter.next_steps)
        )
    path = root / adapter.file
    if path.exists() and path.stat().st_mtime > when:
        # Claude Code drops the whole file for one invalid setting, and no other check can tell.
        fix = f"Start {adapter.title} here. If this stays, look for an invalid setting in that file."
        return Diagnosis("warn", f"{adapter.title} has not called since {adapter.file} changed.", fix)
    age = time.time() - when
    ago = (f"{counted(int(age // seconds), unit)} ago" for unit, seconds in _UNITS if age >= seconds)
    return Diagnosis("ok", next(ago, "under a minute ago"))


def _problem(found: list[HookEntry], wanted: dict[str, object]) -> str | None:
    if len(found) != 1:
        return "Registered twice" if found else "Missing"
    if not found[0].sees_every_call:
        return "Limited by a matcher"
    return None if found[0].handler == wanted else "Not as pdks writes it"


def _readable_settings(root: Path, adapter: Adapter) -> Iterator[tuple[Path, JsonText]]:
    for path in adapter.settings_files(root):
        with suppress(PdksError):
            yield path, read_settings(path)


def _hooks_feature(path: Path) -> object:
    try:
        features = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("features")
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise PdksError(f"{path} is not valid TOML: {error}.", "Mend it.") from None
    return features.get("hooks") if isinstance(features, dict) else None
