"""The events that cannot be refused, but leave something to record or to clear away."""

from __future__ import annotations

import os
import time

from pdks_core.telemetry import timestamp
from polydeukes.hosts.event import FAILED
from polydeukes.hosts.host import at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hooks.step import Step

_DAY = 86_400
_KEPT_FOR = {"open": _DAY, "copies": 7 * _DAY, "sessions": 90 * _DAY}


def record_call(step: Step) -> None:
    event, action = step.event, step.action
    args = dict(event.args) if isinstance(event.args, dict) else {}
    fields: dict[str, Any] = {"succeeded": event.name != FAILED}
    if action.is_shell:
        from pdks_covenant.shell.analysis import commands_of

        args["command"], code = action.line, step.host.exit_code(event)
        analysis = commands_of(action.line)
        fields = {
            "exit": code,
            **({} if code is None or args.get("run_in_background") else {"succeeded": code == 0}),
        }
        fields["commands"] = [] if analysis.unread else analysis.spellings
    elif event.tool in ("Agent", "Task") or event.tool.endswith(("spawn_agent", "spawn_subagent")):
        usual = "default" if event.tool.endswith("spawn_agent") else "general-purpose"
        args.setdefault("subagent_type", args.get("agent_type") or usual)
        if usual == "default" or at(event.payload, "tool_response", "status") == "async_launched":
            fields = {}
    step.history.record("call", timestamp(step.now_ms), name=event.tool, args=args, **fields)


def clear_old_files(step: Step) -> None:
    """A copy is made anew by the next call that needs it, so only those of open calls must stay."""
    from pdks_core.state import load_json

    in_use: set[str] = set()
    for name, seconds in _KEPT_FOR.items():
        for file in os.scandir(step.project.folder(name)):
            if file.stat().st_mtime < time.time() - seconds and file.name not in in_use:
                os.unlink(file)
            elif name == "open":
                in_use |= {version for _, _, version in load_json(file.path).get("files", {}).values()}


def switches_hooks_off(step: Step) -> bool:
    """Claude Code reloads its settings within seconds, maybe before the call that changed them ends."""
    from pdks_core.state import load_json

    path = step.event.text("file_path")
    settings = load_json(path)
    is_ours = path == os.path.join(step.project.root, ".claude", "settings.json")
    return settings.get("disableAllHooks") is True or (is_ours and "hook claude-code" not in str(settings))


def is_within_a_call(root: str) -> bool:
    """Whether this process runs under an agent's tool call that our hooks have seen begin."""
    from polydeukes.hooks.places import projects_above

    if not any(map(os.environ.get, ("CLAUDECODE", "CODEX_THREAD_ID", "GROK_SESSION_ID"))):
        return False
    folders = [os.path.join(project.state, "open") for project in projects_above(root)]
    calls = (file for folder in filter(os.path.isdir, folders) for file in os.scandir(folder))
    return any(file.stat().st_mtime > time.time() - 3600 for file in calls)
