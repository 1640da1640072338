"""Check what a host's files say."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.text import counted
from polydeukes.diagnosis import Diagnosis
from polydeukes.doctor.scopes import guarding
from polydeukes.hosts.base_adapter import Adapter, PluginAdapter
from polydeukes.hosts.registry import HOSTS
from polydeukes.hosts.without_pdks import source_in
from polydeukes.json_text import JsonText
from polydeukes.project.places import last_call
from polydeukes.setup.adapters.plugin_file import is_as_we_write_it, read_plugin
from polydeukes.setup.adapters.registration import HookEntry, entries
from polydeukes.setup.adapters.settings import read_as_host, read_settings

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def committed_commands(root: Path, adapter: Adapter) -> list[tuple[str, str]]:
    """Return each event and command of ours in the host's file; none from a broken one: see `events`."""
    try:
        if isinstance(adapter, PluginAdapter):
            text = read_plugin(root, adapter)
            known = adapter.events if is_as_we_write_it(text, adapter) else ()
            return [(event, adapter.command(event, source_in(text))) for event in known]
        return [(it.event, it.handler["command"]) for it in entries(adapter, read_as_host(root, adapter))]
    except PdksError:
        return []


def any_registered(root: Path) -> Diagnosis:
    if adapters := guarding(root):
        return Diagnosis("ok", ", ".join(adapter.name for adapter in adapters))
    fix = f"Run `pdks adapter {'|'.join(HOSTS)} init`."
    return Diagnosis("warn", "No agent has our hooks here.", fix)


def events(root: Path, adapter: Adapter) -> Diagnosis:
    if isinstance(adapter, PluginAdapter):
        return _plugin(root, adapter)
    settings = read_as_host(root, adapter)
    problems: dict[str, list[str]] = {}
    is_earlier = False
    for event in adapter.events:
        found, wanted = entries(adapter, settings, event), adapter.handler(event, source_in(settings.text))
        if not _problem(found, {**wanted, "command": adapter.earlier_command(event)}):
            is_earlier = True
        elif problem := _problem(found, wanted):
            problems.setdefault(problem, []).append(adapter.event_name(event))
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
    switch = adapter.hook_switch(root, {path: it.data for path, it in _readable_settings(root, adapter)})
    if switch is None:
        return None
    strongest = next((path for path, value in switch.values.items() if value is not None), None)
    if strongest and switch.values[strongest] is switch.off:
        return Diagnosis("fail", f"{strongest} turns every hook off.", f"Remove {switch.spelling} from it.")
    return Diagnosis("ok", "hooks are not turned off")


def approval(root: Path, adapter: Adapter) -> Diagnosis | None:
    expected = len(committed_commands(root, adapter))
    return adapter.check_approval(root, expected) if expected else None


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


def _plugin(root: Path, adapter: PluginAdapter) -> Diagnosis:
    if is_as_we_write_it(read_plugin(root, adapter), adapter):
        return Diagnosis("ok", f"all {len(adapter.events)} are in {adapter.file}")
    return Diagnosis("fail", f"{adapter.file} is not as pdks writes it.", f"Run {adapter.init_command}.")


def _problem(found: list[HookEntry], wanted: dict[str, object]) -> str | None:
    if len(found) != 1:
        return "Registered twice" if found else "Missing"
    if not found[0].sees_every_call:
        return "Limited by a matcher"
    return None if found[0].handler == wanted else "Not as pdks writes it"


def _readable_settings(root: Path, adapter: Adapter) -> Iterator[tuple[Path, JsonText]]:
    for path in adapter.settings_files(root):
        with suppress(PdksError):
            yield path, read_settings(path, adapter)
