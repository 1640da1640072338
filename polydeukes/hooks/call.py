"""Hold what the handlers of one event need in one project."""

from __future__ import annotations

import os
import time
from functools import cached_property

from pdks_core.errors import PdksError
from pdks_core.telemetry import timestamp
from pdks_covenant.witness import WitnessOverride
from polydeukes.config.compiled import load_pinned, log_of, pin
from polydeukes.hooks.history import SessionHistory
from polydeukes.hooks.own_files import with_own_files
from polydeukes.hosts.event import BEFORE, DOCTOR_SESSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pdks_covenant.policy import Policy
    from pdks_covenant.rulings import Ruling
    from pdks_covenant.shell.findings import Analysis
    from polydeukes.gates.foresight import Foresight
    from polydeukes.hosts.base import Host
    from polydeukes.hosts.event import HookEvent, HookReply
    from polydeukes.hosts.tools import ToolAction
    from polydeukes.project.overrides import Overrides
    from polydeukes.project.places import Project
    from polydeukes.protected.watch import Watch


class HookCall:
    """One event of a host in one project. What its handlers need is loaded on first use."""

    def __init__(
        self, host: Host, event: HookEvent, action: ToolAction, project: Project, reply: HookReply
    ) -> None:
        self.host = host
        self.event = event
        self.action = action
        self.project = project
        self.reply = reply
        self.now_ms = time.time() * 1000
        self.history = SessionHistory(host, event, project)
        self.is_recorded = event.session != DOCTOR_SESSION
        self.is_at_home = True
        """False if the agent works in another project, and this is only where it started."""
        self.began_ns: int | None = None
        """After a command that may have written files, unless git moved: when it was let through."""
        self.foresight: Foresight | None = None
        """While a line that commits or pushes is checked: the trees that it would send."""
        self.asked: list[Ruling] = []
        """Ahead of a tool call: the rulings that hand it to the person."""
        self.approved: set[tuple[str, str]] = set()
        """After it: the label and the subject of each of those."""
        self.backups: dict[str, dict[str, str]] = {}
        """Ahead of it: the backups that the packs rely on, each with some of its files and their marks."""
        self._pinned = project.pinned_policy(event.session)

    @cached_property
    def policy(self) -> Policy:
        """Load the config's policy, with all that it had when the turn began."""
        return load_pinned(self.project.config_root, self._pinned)

    @cached_property
    def full_policy(self) -> Policy:
        """Return the policy with the files that the hooks protect unasked."""
        return with_own_files(self.policy, self.project)

    @cached_property
    def analysis(self) -> Analysis:
        """Find what the shell line does. Ahead of the call, the judge and the gates share this reading."""
        line, root, cwd = self.action.line, self.project.root, self.event.cwd
        if self.event.name == BEFORE:
            from pdks_covenant.judge import analyse_line

            return analyse_line(line, root, cwd, is_bash=not self.action.is_foreign_shell)
        from pdks_covenant.shell.analysis import analyse

        return analyse(line, cwd or root, {})

    @cached_property
    def watch(self) -> Watch:
        from polydeukes.protected.watch import Watch

        return Watch(self.project, self.event.session)

    @cached_property
    def overrides(self) -> Overrides:
        from polydeukes.project.overrides import Overrides

        return Overrides(self.project, self.event.session)

    @cached_property
    def override(self) -> WitnessOverride:
        policy = self._policy_if_any()
        witness = policy.witness if policy else None
        return WitnessOverride(
            witness, self.history, self.now_ms, lambda *token: self.overrides.blocked_before(*token)
        )

    @property
    def met_the_override(self) -> bool:
        return "override" in self.__dict__ and bool(self.override.lifted or self.override.refused)

    def in_project(self, project: Project) -> HookCall:
        return HookCall(self.host, self.event, self.action, project, self.reply)

    def pin_policy(self) -> None:
        """Keep the policy for the rest of the turn, whatever becomes of the config."""
        if not os.access(self._pinned, os.F_OK):
            self.project.shared_folder("policies")
            pin(self.project.config_root, self._pinned, self.policy)

    def unpin_policy(self) -> None:
        if os.access(self._pinned, os.F_OK):
            os.unlink(self._pinned)
        for name in ("policy", "full_policy"):
            self.__dict__.pop(name, None)

    def note_as_open(self) -> None:
        """Note that the tool call begins, so that git's hooks and the event after it can find it."""
        from polydeukes.project.open_calls import begin_call

        lines = []
        if self.action.is_shell:
            as_words = (" ".join(command.words) for command in self.analysis.commands)
            lines = [self.action.line, *self.analysis.spellings, *as_words]
        begin_call(self.project, self.event, self.host.name, self.now_ms, lines)

    def log(self, rows: Iterable[tuple[str, ...]]) -> None:
        if self.is_recorded:
            log_of(self.project.root, None, self._policy_if_any()).append(timestamp(self.now_ms), rows)

    def edited_paths(self) -> list[str]:
        from pdks_covenant.workspace import Workspace

        return list(filter(None, map(Workspace(self.project.root).relative, self.action.paths())))

    def tool_names(self) -> list[str]:
        """Return the tool's name as gates write it, and then as this host does."""
        return list(dict.fromkeys(filter(None, (self.host.mcp_name(self.event.tool), self.event.tool))))

    def _policy_if_any(self) -> Policy | None:
        try:
            return self.policy
        except PdksError:
            return None
