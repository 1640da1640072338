"""Send calls through the registered command, as the host would. They are only judged, never carried out."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.text import shorten
from polydeukes.config.discovery import NAMES, find_name
from polydeukes.doctor.children import running
from polydeukes.doctor.hosts import committed_entries
from polydeukes.doctor.rows import Diagnosis
from polydeukes.setup.adapters.installing import INSTALL_PDKS, finds_pdks
from polydeukes.setup.adapters.table import CLAUDE_CODE, CODEX, GATE, GROK, Adapter
from polydeukes.setup.adapters.without_pdks import source_in

SECONDS = 30
_SESSION = "pdks-doctor"
# Not a plain read, which passes even if pdks crashes.
_HARMLESS = {"command": "true"}
_ROOT_VARIABLES = {CLAUDE_CODE: ("CLAUDE_PROJECT_DIR",), GROK: ("CLAUDE_PROJECT_DIR", "GROK_WORKSPACE_ROOT")}


@dataclass(frozen=True)
class _Reply:
    code: int
    out: str
    err: str

    @property
    def blocks(self) -> bool:
        return self.code != 0 or '"deny"' in self.out


def through_the_hook(root: Path, adapter: Adapter) -> Diagnosis | None:
    commands = {it.handler["command"] for it in committed_entries(root, adapter) if it.event == GATE}
    if not commands:
        return None
    command = commands.pop()
    if commands or command not in (adapter.command(GATE, source_in(command)), adapter.earlier_command(GATE)):
        # Anyone who can commit could have written it.
        differs = f"The command in {adapter.file} differs from ours, so it was not run."
        return Diagnosis("fail", differs, f"Run {adapter.init_command} to replace it.")
    if not finds_pdks(root):
        return Diagnosis("fail", "The hook finds no pdks, so it blocks all but reads.", INSTALL_PDKS)
    name = find_name(str(root)) or NAMES[0]
    harmless = _send(root, adapter, command, "run_terminal_command" if adapter is GROK else "Bash", _HARMLESS)
    if harmless.blocks:
        fix = "Mend what it names. If that is pdks itself, reinstall the one on PATH or in .venv."
        said = shorten((harmless.err or harmless.out).strip(), 600)
        return Diagnosis("fail", f"The harmless `{_HARMLESS['command']}` was blocked: {said}", fix)
    if not _send(root, adapter, command, *_overwriting(adapter, root / name)).blocks:
        fix = "Make sure that the first pdks on PATH is this one."
        return Diagnosis("fail", f"A write to {name} was not blocked.", fix)
    return Diagnosis("ok", f"a write to {name} is blocked, and a harmless command passes")


def _overwriting(adapter: Adapter, path: Path) -> tuple[str, dict[str, str]]:
    text = "protectedPaths: [pdks-doctor]\n"
    if adapter is CODEX:
        return "apply_patch", {"command": f"*** Begin Patch\n*** Add File: {path.name}\n+{text}*** End Patch"}
    return "write" if adapter is GROK else "Write", {"file_path": str(path), "content": text}


def _payload(root: Path, adapter: Adapter, tool: str, arguments: dict[str, str]) -> dict[str, object]:
    if adapter is GROK:
        call = {"toolName": tool, "toolInput": arguments, "toolUseId": _SESSION, "workspaceRoot": str(root)}
        return {"hookEventName": "pre_tool_use", "sessionId": _SESSION, "cwd": str(root), **call}
    call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": _SESSION}
    return {"hook_event_name": GATE, "session_id": _SESSION, "cwd": str(root), **call}


def _send(root: Path, adapter: Adapter, command: str, tool: str, arguments: dict[str, str]) -> _Reply:
    # Doctor may itself be running under another host.
    env = {name: value for name, value in os.environ.items() if name not in _ROOT_VARIABLES[GROK]}
    env |= dict.fromkeys(_ROOT_VARIABLES.get(adapter, ()), str(root))
    with running(["sh", "-c", command], root, SECONDS, env) as hook:
        out, err = hook.communicate(json.dumps(_payload(root, adapter, tool, arguments)).encode())
    if hook.returncode < 0:
        raise PdksError(f"The hook gave no answer in {SECONDS} s.", "Check that `pdks --version` runs.")
    return _Reply(hook.returncode, out.decode(errors="replace"), err.decode(errors="replace"))
