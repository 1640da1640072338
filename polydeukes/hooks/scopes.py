"""Choose which of Claude Code's registrations judges an event, as it runs every one that it has loaded."""

from __future__ import annotations

import os

from polydeukes.hosts.base import PROJECT_VARIABLE, has_text
from polydeukes.hosts.claude_code import HOST, LAUNCHER, LOCAL_SETTINGS, SETTINGS, USER_SETTINGS
from polydeukes.hosts.event import PROMPT, START
from polydeukes.project.places import name_for, projects_above

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hosts.event import HookEvent

_PROJECT, _USER, _PLUGIN = _STRONGEST_FIRST = ("project", "user", "plugin")


def is_left_to_another(event: HookEvent) -> bool:
    """Say whether a stronger registration gets this event too, and note that this one is alive.

    Being in a file is not enough: one invalid setting makes Claude Code drop all of that file's hooks.
    """
    scope, started = event.scope or _PROJECT, os.environ.get(PROJECT_VARIABLE)
    projects = projects_above(started) if started and scope in _STRONGEST_FIRST else []
    if not (started and projects):
        return False
    stronger = _STRONGEST_FIRST[: _STRONGEST_FIRST.index(scope)]
    mark = f"{projects[0].shared}/sessions/{name_for(event.session)}.heard-by-"
    if event.name in (START, PROMPT) and scope != _PLUGIN:
        projects[0].shared_folder("sessions")
        with open(mark + scope, "wb"):
            pass
    alive = (other for other in stronger if event.name == START or os.access(mark + other, os.F_OK))
    return any(_is_registered(other, started) for other in alive)


def _is_registered(scope: str, started: str) -> bool:
    if scope == _USER:
        return has_text(os.path.join(HOST.home(), USER_SETTINGS), LAUNCHER)
    return any(has_text(os.path.join(started, it), f"hook {HOST.name}") for it in (SETTINGS, LOCAL_SETTINGS))
