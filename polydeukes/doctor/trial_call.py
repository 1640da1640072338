"""Send calls through the registered command, as the host would. They are only judged, never carried out."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.text import shorten
from polydeukes.children import running
from polydeukes.config.discovery import NAMES, find_name
from polydeukes.diagnosis import Diagnosis
from polydeukes.doctor.hosts import committed_commands
from polydeukes.hosts.adapters import all_adapters
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.hosts.event import BEFORE
from polydeukes.hosts.without_pdks import source_in
from polydeukes.setup.adapters.installing import INSTALL_PDKS, finds_pdks

SECONDS = 30
_OTHER_CONFIG = "protectedPaths: [pdks-doctor]\n"
# Not a plain read, which passes even if pdks crashes.
_HARMLESS = {"command": "true"}


@dataclass(frozen=True)
class _Reply:
    code: int
    out: str
    err: str

    @property
    def blocks(self) -> bool:
        return self.code != 0 or '"deny"' in self.out


def through_the_hook(root: Path, adapter: Adapter) -> Diagnosis | None:
    commands = {command for event, command in committed_commands(root, adapter) if event == BEFORE}
    if not commands:
        return None
    command = commands.pop()
    if commands or command not in (
        adapter.command(BEFORE, source_in(command)),
        adapter.earlier_command(BEFORE),
    ):
        # Anyone who can commit could have written it.
        differs = f"The command in {adapter.file} differs from ours, so it was not run."
        return Diagnosis("fail", differs, f"Run {adapter.init_command} to replace it.")
    if not finds_pdks(root):
        return Diagnosis("fail", "The hook finds no pdks, so it blocks all but reads.", INSTALL_PDKS)
    name = find_name(str(root)) or NAMES[0]
    harmless = _send(root, adapter, command, adapter.host.shells[0], _HARMLESS)
    if harmless.blocks:
        fix = "Fix what it names. If that is pdks itself, reinstall the one on PATH or in .venv."
        said = shorten((harmless.err or harmless.out).strip(), 600)
        return Diagnosis("fail", f"The harmless `{_HARMLESS['command']}` was blocked: {said}", fix)
    if not _send(root, adapter, command, *adapter.writing_call(root / name, _OTHER_CONFIG)).blocks:
        fix = "Make sure that the first pdks on PATH is this one."
        return Diagnosis("fail", f"A write to {name} was not blocked.", fix)
    return Diagnosis("ok", f"a write to {name} is blocked, and a harmless command passes")


def _send(root: Path, adapter: Adapter, command: str, tool: str, arguments: dict[str, str]) -> _Reply:
    # Doctor may itself be running under another host.
    inherited = {name for each in all_adapters() for name in each.root_variables}
    env = {name: value for name, value in os.environ.items() if name not in inherited}
    env |= dict.fromkeys(adapter.root_variables, str(root))
    with running(["sh", "-c", command], root, SECONDS, env) as hook:
        out, err = hook.communicate(json.dumps(adapter.tool_payload(root, tool, arguments)).encode())
    if hook.returncode < 0:
        raise PdksError(f"The hook gave no answer in {SECONDS} s.", "Check that `pdks --version` runs.")
    return _Reply(hook.returncode, out.decode(errors="replace"), err.decode(errors="replace"))
