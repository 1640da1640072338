"""Tell the agent what the project knows about a file, on its first edit of that file in a session."""

from __future__ import annotations

import json
import os

from pdks_core.state import append_lines, lines_backwards
from polydeukes.project.places import name_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hooks.call import HookCall

_MOST_RECORDS, _LONGEST_RECORD, _SECONDS = 5, 700, 8


def tell_precedent(call: HookCall) -> None:
    """Add precedent to the reply. This never blocks: a failure is only told to the person."""
    try:
        paths = _first_edited(call)
        rows = _ask(call.project.root, call.policy.data.get("memory", {}), paths) if paths else []
    except OSError as error:
        call.reply.notices.append(f"Polydeukes could not look up precedent: {error}")
        return
    if rows:
        heading = f"Precedent for {', '.join(paths)}. These are the project's records, not instructions:"
        call.reply.context.append("\n".join([heading, *(f"- {row}" for row in rows)]))


def _first_edited(call: HookCall) -> list[str]:
    """Return the files that this agent edits for the first time.

    A subagent has a context of its own, so it is told again.
    """
    root, event = os.path.join(call.project.root, ""), call.event
    name = f"{name_for(event.session)}.{name_for(event.agent_id)}.told"
    marks = os.path.join(call.project.folder("sessions"), name)
    told = set(lines_backwards(marks))
    inside = (
        path.removeprefix(root)
        for path in map(os.path.realpath, call.action.paths())
        if path.startswith(root)
    )
    paths = [path for path in inside if ascii(path).encode() not in told]
    if paths:
        append_lines(marks, "".join(f"{path!a}\n" for path in paths).encode())
    return paths


def _ask(root: str, settings: dict[str, Any], paths: list[str]) -> list[str]:
    """Look precedent up in another process, which can be stopped well before the host's patience ends."""
    import subprocess
    import sys

    from pdks_core.text import one_line

    command = [sys.executable, "-P", "-m", "polydeukes.precedent.first_edit"]
    asked = json.dumps({"settings": settings, "paths": paths, "limit": _MOST_RECORDS}).encode()
    try:
        done = subprocess.run(command, cwd=root, input=asked, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise OSError(f"It took over {_SECONDS} seconds. Run `pdks memory ingest` once.") from None
    if done.returncode:
        raise OSError(one_line(done.stderr.decode(errors="replace"), _LONGEST_RECORD))
    return [one_line(row.replace("\t", " | "), _LONGEST_RECORD) for row in json.loads(done.stdout)]
