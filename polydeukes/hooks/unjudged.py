"""Log a step that was blocked because it could not be judged."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from pdks_core.errors import PdksError
from pdks_core.telemetry import timestamp
from pdks_covenant.rulings import BLOCKED, CHECK
from polydeukes.config.compiled import load_policy, log_of
from polydeukes.hosts.base import PROJECT_VARIABLE
from polydeukes.hosts.event import DOCTOR_SESSION
from polydeukes.project.places import projects_above

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def log_unjudged(payload: dict[str, Any]) -> None:
    """Add a row to the nearest project's log. It holds no part of the payload, which may hold a secret."""
    if payload.get("session_id") == DOCTOR_SESSION:
        return
    folders = (payload.get("cwd"), os.environ.get(PROJECT_VARIABLE), os.curdir)
    projects = (
        it for folder in folders if folder and isinstance(folder, str) for it in projects_above(folder)
    )
    if project := next(projects, None):
        policy = None
        with suppress(PdksError):
            policy = load_policy(project.config_root)
        log_of(project.root, None, policy).append(timestamp(time.time() * 1000), [(BLOCKED, CHECK, "-")])
