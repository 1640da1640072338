"""The calls that have begun and not ended, and clearing away what older ones left."""

import os
import time

from pdks_core.state import load_json
from polydeukes.hooks.places import Project, projects_above

_DAY = 86_400
_KEPT_FOR = {"open": _DAY, "copies": 7 * _DAY, "sessions": 90 * _DAY}


def clear_old_files(project: Project) -> None:
    """A copy is made anew by the next call that needs it, so only those of open calls must stay."""
    in_use: set[str] = set()
    for name, seconds in _KEPT_FOR.items():
        for file in os.scandir(project.folder(name)):
            if file.stat().st_mtime < time.time() - seconds and file.name not in in_use:
                os.unlink(file)
            elif name == "open":
                in_use |= {version for _, _, version in load_json(file.path).get("files", {}).values()}


def is_within_a_call(root: str) -> bool:
    """Whether this process runs under an agent's tool call that our hooks have seen begin."""
    if not any(map(os.environ.get, ("CLAUDECODE", "CODEX_THREAD_ID", "GROK_SESSION_ID"))):
        return False
    folders = [os.path.join(project.state, "open") for project in projects_above(root)]
    calls = (file for folder in filter(os.path.isdir, folders) for file in os.scandir(folder))
    return any(file.stat().st_mtime > time.time() - 3600 for file in calls)
