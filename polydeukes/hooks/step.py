"""One event in one project."""

from __future__ import annotations

import time
from functools import cached_property

from polydeukes.config.compiled import load_policy
from polydeukes.hooks.history import History
from polydeukes.hooks.own_files import with_own_files
from polydeukes.hosts.event import DOCTOR_SESSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy import Policy
    from pdks_covenant.shell.findings import Analysis
    from polydeukes.hooks.places import Project
    from polydeukes.hosts.event import Event, Reply
    from polydeukes.hosts.host import Host
    from polydeukes.hosts.tools import Action


class Step:
    def __init__(self, host: Host, event: Event, action: Action, project: Project, reply: Reply) -> None:
        self.host = host
        self.event = event
        self.action = action
        self.project = project
        self.reply = reply
        self.now_ms = time.time() * 1000
        self.history = History(host, event, project)
        self.is_recorded = event.session != DOCTOR_SESSION
        self.is_at_home = True
        """False if the agent works in another project, and this is only where it started."""
        self.began_ns: int | None = None
        """After a command that may have written files, unless git moved: when it was let through."""

    @cached_property
    def policy(self) -> Policy:
        return load_policy(self.project.config_root)

    @cached_property
    def full_policy(self) -> Policy:
        """With what the hooks protect unasked."""
        return with_own_files(self.policy, self.project)

    @cached_property
    def analysis(self) -> Analysis:
        """Before a call, the judge leaves its own here."""
        from pdks_covenant.shell.analysis import analyse

        return analyse(self.action.line, self.event.cwd or self.project.root, {})

    def edited_paths(self) -> list[str]:
        from pdks_covenant.workspace import Workspace

        return list(filter(None, map(Workspace(self.project.root).relative, self.action.paths())))
