"""Track the agents' calls that have begun and not ended, and whether this process runs under one."""

from __future__ import annotations

import os
import time
from itertools import islice
from zlib import crc32

from pdks_core.state import lines_backwards, load_json, save_json
from pdks_covenant.policy import COMPILED
from polydeukes.hosts.event import HookEvent
from polydeukes.hosts.registry import has_a_hosts_variable
from polydeukes.project.file_states import version_at, written_version_at
from polydeukes.project.git_marks import git_marks
from polydeukes.project.places import Project, name_for, projects_above

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WHO_CALLS = (
    "hook_event_name",
    "session_id",
    "cwd",
    "transcript_path",
    "agent_type",
    "agent_id",
    "tool_use_id",
)
_LONGEST_CALL = 3600
_CLOCK_SLACK = 2
_LAST_ROWS = 50


def begin_call(project: Project, event: HookEvent, host: str, at_ms: float, lines: list[str]) -> None:
    """Note who calls and how things stand. Lines are noted as checksums, as they may hold keys."""
    project.shared_folder("open")
    noted = {
        "event": {**{key: event.text(key) for key in _WHO_CALLS}, "host": host},
        "id": call_id_of(event),
        "project": [project.root, project.config_root],
        "at": at_ms,
        "commands": list(map(_checksum, lines)),
        "git": git_marks(project),
        "ledger": written_version_at(project.ledger),
        "compiled": version_at(os.path.join(project.config_root, COMPILED)),
    }
    save_json(_path(project, event), noted)


def end_call(project: Project, event: HookEvent, *, may_go_on: bool) -> dict[str, Any]:
    """Return what was noted at its beginning, once. Empty if nothing was."""
    path = _path(project, event)
    noted = load_json(path)
    if not noted or noted.get("has_returned"):
        return {}
    began_ns = os.stat(path).st_mtime_ns
    if may_go_on:
        save_json(path, {**noted, "has_returned": True})
    else:
        os.unlink(path)
    return {**noted, "began_ns": began_ns}


def projects_of_call(project: Project, event: HookEvent) -> list[Project]:
    """Return the projects of the repository in which this call is still open."""
    calls = _open_calls(project).values()
    return [Project(*call["project"]) for call in calls if call["id"] == call_id_of(event)]


def end_interrupted_calls(project: Project, session: str) -> bool:
    """Forget the main agent's calls, and say if any was open. A refused or interrupted one has no end."""
    own = {
        path: call["event"]
        for path, call in _open_calls(project).items()
        if call["project"][0] == project.root and call["event"]["session_id"] == session
    }
    for path, event in own.items():
        if not event["agent_id"]:
            os.unlink(path)
    return bool(own)


def agents_call(project: Project) -> HookEvent | None:
    """Find the agent's call that this process runs under. None if a person started it.

    A host's variable alone does not tell, as editors also set it in a person's terminal.
    """
    is_marked, has_terminal = has_a_hosts_variable(), os.isatty(2)
    calls = sorted(_recent_calls(project).values(), key=lambda call: -call["at"])
    if not calls or (has_terminal and not is_marked):
        return None
    ancestors = _ancestors()
    for call in calls:
        began = call["at"] / 1000 - _CLOCK_SLACK
        if any(started >= began and line in call["commands"] for started, line in ancestors):
            return HookEvent(call["event"])
    latest = next((call for call in calls if not (call.get("has_returned") or _was_answered(call))), None)
    return HookEvent(latest["event"]) if latest and is_marked and not has_terminal else None


def is_within_a_call(root: str) -> bool:
    """Say whether a host started this process while one of its calls is open."""
    return has_a_hosts_variable() and any(map(_open_calls, projects_above(root)))


def _path(project: Project, event: HookEvent) -> str:
    return f"{project.shared}/open/{call_id_of(event)}.{name_for(project.root)}.json"


def call_id_of(event: HookEvent) -> str:
    return f"{name_for(event.session)}.{name_for(event.call_id or str(_checksum(ascii(event.args))))}"


def _open_calls(project: Project) -> dict[str, dict[str, Any]]:
    return {path: call for path, call in _recent_calls(project).items() if not call.get("has_returned")}


def _recent_calls(project: Project) -> dict[str, dict[str, Any]]:
    """Return the recent calls in any working tree of the repository, since a line may commit in another."""
    folder, oldest = os.path.join(project.shared, "open"), (time.time() - _LONGEST_CALL) * 1000
    names = os.listdir(folder) if os.path.isdir(folder) else []
    calls = {f"{folder}/{name}": load_json(f"{folder}/{name}") for name in names if name.endswith(".json")}
    return {path: call for path, call in calls.items() if "event" in call and call["at"] > oldest}


def _was_answered(call: dict[str, Any]) -> bool:
    """Say whether the call is over.

    An interrupted call gets no event at its end, but the journal shows its result.
    """
    event = call["event"]
    rows = islice(lines_backwards(event["transcript_path"]), _LAST_ROWS)
    return any(f'"tool_use_id":"{event["tool_use_id"]}"'.encode() in row for row in rows)


def _ancestors() -> list[tuple[float, int]]:
    """Return when each process above this one started, with each way that a line may have named it."""
    from contextlib import suppress

    import psutil

    found = []
    with suppress(psutil.Error, OSError):
        for process in psutil.Process().parents():
            program, *arguments = process.cmdline() or [""]
            spellings = ([program, *arguments], [os.path.basename(program), *arguments], arguments)
            lines = [*map(" ".join, spellings), *(arguments[-1:] if "-c" in arguments else ())]
            found += [(process.create_time(), _checksum(line)) for line in lines if line]
    return found


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="backslashreplace"))
