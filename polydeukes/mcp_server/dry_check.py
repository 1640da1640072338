"""Judge a step that is only being considered, as a hook would, and leave no trace of it."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from pdks_core.telemetry import Log
from pdks_covenant.calls import SESSION
from pdks_covenant.policy import Policy
from pdks_covenant.rulings import BLOCKED, SHELL_MOD, Judgment, Ruling, Violation
from pdks_covenant.workspace import Workspace
from polydeukes.checking.checking import CovenantCheck, CovenantCheckResult
from polydeukes.hooks.call import HookCall
from polydeukes.hooks.habits import judge_habits
from polydeukes.hooks.own_files import for_a_person
from polydeukes.hooks.pre_tool import request_of
from polydeukes.hosts.base import Host
from polydeukes.hosts.event import BEFORE, DOCTOR_SESSION, HookEvent, HookReply
from polydeukes.hosts.tools import ToolAction
from polydeukes.mcp_server.dry_gates import READS_THE_SESSION, ask_gates
from polydeukes.project.places import Project, projects_above

_OF_THE_SESSION = {"transcript", "sidecar"}


class _Unwritten(Log):
    def append(self, at: str, rows: Iterable[Sequence[str]]) -> None:
        """A row would count as a real step in `pdks gain` and among the habits."""


class DryCheck(CovenantCheck):
    @property
    def log(self) -> Log:
        return _Unwritten(self.root)

    @cached_property
    def undecided(self) -> dict[str, str]:
        """The rules and gates that may still block the step, each with why it was not judged."""
        return {}

    def of_command(self, line: str) -> CovenantCheckResult:
        return self.settle(lambda: self._judge_call("Bash", {"command": line}))

    def of_write(self, path: str, content: str | None) -> CovenantCheckResult:
        return self.settle(lambda: self._judge_call("Write", {"path": path, "content": content}))

    def _judge_call(self, tool: str, arguments: dict[str, Any]) -> Judgment:
        call = {"hook_event_name": BEFORE, "tool_name": tool, "tool_input": arguments}
        event = HookEvent({**call, "session_id": DOCTOR_SESSION, "cwd": self.root})
        action = ToolAction(event)
        folders = [self.root, *map(os.path.dirname, action.paths())]
        projects = {it.root: it for folder in folders for it in projects_above(folder)}
        steps = [
            HookCall(Host(), event, action, it, HookReply())
            for it in projects.values() or [Project(self.root)]
        ]
        judgment = Judgment([ruling for step in steps for ruling in self._covenants(step)])
        for step in steps:
            if not judgment.blocks:
                self._note_habits(step)
                judgment.rulings += ask_gates(step, self.undecided)
        for why in dict.fromkeys(self.undecided.values()):
            names = ", ".join(name for name in self.undecided if self.undecided[name] == why)
            judgment.notes.append(f"note: not judged, as {why}: {names}")
        return judgment

    def _covenants(self, step: HookCall) -> list[Ruling]:
        policy, request = step.full_policy, request_of(step, [])
        # With no session to read, these would fail closed, though the hook may well let the step through.
        unseen = [it.id for it in policy.rules if SESSION in it.surfaces and it.reads & _OF_THE_SESSION]
        self.undecided.update(dict.fromkeys(unseen, READS_THE_SESSION))
        policy = Policy({**policy.data, "rules": [it.data for it in policy.rules if it.id not in unseen]})
        request.session = None
        rulings = self.judge(policy, request, Workspace(step.project.root)).rulings
        for analysis in filter(None, (call.analysis for call in request.calls)):
            step.analysis = analysis
            for refusal in filter(None, (for_a_person(command, policy) for command in analysis.commands)):
                rulings.append(Ruling(BLOCKED, SHELL_MOD, "-", refusal, [Violation(refusal, None)]))
        return rulings

    def _note_habits(self, step: HookCall) -> None:
        if step.action.is_shell and step.policy.data["habits"]["rules"]:
            self.undecided.update({it.label: READS_THE_SESSION for it in judge_habits(step).spoken})
