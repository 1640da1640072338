"""Judge a step that is only being considered, as a hook would, and leave no trace of it."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from pdks_core.telemetry import Log
from pdks_covenant.calls import SESSION
from pdks_covenant.policy import Policy
from pdks_covenant.rulings import Judgment, Ruling
from polydeukes.checking.checking import CovenantCheck, CovenantCheckResult
from polydeukes.hooks.call import HookCall
from polydeukes.hooks.habits import judge_habits
from polydeukes.hooks.packs import judge_packs
from polydeukes.hooks.pre_tool import judge_request, request_of
from polydeukes.hosts.base import Host
from polydeukes.hosts.event import BEFORE, DOCTOR_SESSION, HookEvent, HookReply
from polydeukes.hosts.tools import ToolAction
from polydeukes.mcp_server.dry_gates import READS_THE_SESSION, ask_gates
from polydeukes.project.places import Project, projects_around

_OF_THE_SESSION = {"transcript", "sidecar"}


class _Unwritten(Log):
    def append(self, at: str, rows: Iterable[Sequence[str]]) -> None:
        """Write nothing. A row would count as a real step in `pdks gain` and among the habits."""


class DryCheck(CovenantCheck):
    """A check of a step that an agent has not taken."""

    @property
    def log(self) -> Log:
        return _Unwritten(self.root)

    @cached_property
    def undecided(self) -> dict[str, str]:
        """Collect the rules and gates that may still block the step, each with why it was not judged."""
        return {}

    def of_command(self, line: str) -> CovenantCheckResult:
        return self.settle(lambda: self._judge_call("Bash", {"command": line}))

    def of_write(self, path: str, content: str | None) -> CovenantCheckResult:
        return self.settle(lambda: self._judge_call("Write", {"path": path, "content": content}))

    def _judge_call(self, tool: str, arguments: dict[str, Any]) -> Judgment:
        payload = {"hook_event_name": BEFORE, "tool_name": tool, "tool_input": arguments}
        event = HookEvent({**payload, "session_id": DOCTOR_SESSION, "cwd": self.root})
        action = ToolAction(event)
        projects = projects_around([self.root, *map(os.path.dirname, action.paths())])
        calls = [HookCall(Host(), event, action, it, HookReply()) for it in projects or [Project(self.root)]]
        judgment = Judgment([ruling for call in calls for ruling in self._covenants(call)])
        for call in calls:
            judgment.rulings += [] if judgment.blocks else judge_packs(call).rulings
            if not judgment.blocks:
                self._note_habits(call)
                judgment.rulings += ask_gates(call, self.undecided)
        for why in dict.fromkeys(self.undecided.values()):
            names = ", ".join(name for name in self.undecided if self.undecided[name] == why)
            judgment.notes.append(f"note: not judged, as {why}: {names}")
        return judgment

    def _covenants(self, call: HookCall) -> list[Ruling]:
        policy, request = call.full_policy, request_of(call, [])
        # With no session to read, these would fail closed, though the hook may well let the step through.
        unseen = [it.id for it in policy.rules if SESSION in it.surfaces and it.reads & _OF_THE_SESSION]
        self.undecided.update(dict.fromkeys(unseen, READS_THE_SESSION))
        policy = Policy({**policy.data, "rules": [it.data for it in policy.rules if it.id not in unseen]})
        request.session = None
        return judge_request(call, policy, request, []).rulings

    def _note_habits(self, call: HookCall) -> None:
        if call.action.is_shell and call.policy.data["habits"]["rules"]:
            self.undecided.update({it.label: READS_THE_SESSION for it in judge_habits(call).spoken})
