"""Note, ahead of a call, which files it makes, so that the agent may later delete its own."""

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
    if paths or moved or runs_programs:
        named = list(dict.fromkeys(paths))[:_MOST_PATHS]
        new = [path for path in named if not os.path.lexists(path)]
        note = {"id": call.event.call_id, "at": call.now_ms, "programs": runs_programs, "moved": moved}
        note |= {"new": new, "old": [path for path in named if path not in new]}
        call.project.folder("sessions")
        append_lines(notes_path(call), json.dumps(note).encode() + b"\n")
