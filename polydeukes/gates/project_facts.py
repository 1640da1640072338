"""Supply the gates with the facts of one project."""

from __future__ import annotations

from pdks_core.errors import PdksError
from pdks_covenant.gates.content_gates import HOOK_STEPS
from polydeukes.gates.content_facts import ContentFacts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from pdks_covenant.gates.event import GateEvent
    from pdks_covenant.gates.facts import Attestation, GateRun


class ProjectFacts(ContentFacts):
    """All that gates may ask about a project: its content, and what verify and git's hooks do with it."""

    has_git_hooks_on = True

    def is_left_to_git(self, gate_event: GateEvent) -> bool:
        commands = gate_event.analysis.commands if gate_event.analysis else []
        step = HOOK_STEPS[gate_event.event]
        if self._in_git_hook or all(command.words[:2] != ["git", step] for command in commands):
            return False
        from polydeukes.gates.left_to_git import git_hook_will_judge

        try:
            with self.outgoing(gate_event):
                return False
        except PdksError:
            return self.has_git_hooks_on and git_hook_will_judge(
                self.project, self.gates, f"pre-{step}", commands
            )

    def launches(
        self, argv: list[str], gate_event: GateEvent, *, needs_content: bool
    ) -> AbstractContextManager[list[GateRun]]:
        from polydeukes.gates.verify_runs import launches_of

        return launches_of(self, argv, gate_event, needs_content=needs_content)

    def attestation(self, gate_event: GateEvent) -> Attestation:
        from polydeukes.gates.attestation import attestation_of

        found = attestation_of(self, gate_event)
        if found.is_attested and self.records.session.get("refuted"):
            self.records.change("refuted", lambda _: {})
        return found
