"""Note, ahead of a call, which files it makes, changes and moves, so that the agent may undo its own work."""

from __future__ import annotations

import json
import os

from pdks_core.state import append_lines
from polydeukes.project.places import name_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall

_MOST_PATHS = 200
_RESTORING = ("stash", "checkout", "switch", "restore", "reset", "merge", "rebase", "pull", "apply")


def notes_path(call: HookCall) -> str:
    return os.path.join(call.project.state, "sessions", f"{name_for(call.event.session)}.made")


def note_call(call: HookCall) -> None:
    moved: dict[str, str] = {}
    if call.action.is_shell:
        analysis = call.analysis
        moved = {it.moves_to: it.path for it in analysis.removals if it.moves_to and it.path}
        paths = [it.path for it in analysis.writes if it.effect == "content" and it.by not in ("mv", "git")]
        restores = any(
            it.words[0] == "git" and "".join(it.words[1:2]) in _RESTORING for it in analysis.commands
        )
        runs_programs = bool(analysis.unknown) and not restores
    else:
        paths, runs_programs = list(map(os.path.realpath, call.action.paths())), False
    if paths or moved or runs_programs or call.backups:
        times = {path: _modified_at(path) for path in list(dict.fromkeys([*paths, *moved]))[:_MOST_PATHS]}
        note = {"id": call.event.call_id, "at": call.now_ms, "programs": runs_programs, "moved": moved}
        note["new"] = [path for path, time in times.items() if time is None and path not in moved]
        note["old"] = {path: time for path, time in times.items() if time is not None}
        note["backups"] = call.backups
        call.project.folder("sessions")
        append_lines(notes_path(call), json.dumps(note).encode() + b"\n")


def _modified_at(path: str) -> int | None:
    try:
        return os.lstat(path).st_mtime_ns
    except (OSError, ValueError):
        return None
