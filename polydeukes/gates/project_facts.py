"""Supply the gates with the facts of one project."""

from __future__ import annotations

from functools import cached_property

from pdks_core.errors import PdksError
from pdks_covenant.gates.content_gates import HOOK_STEPS
from pdks_covenant.gates.facts import Facts
from pdks_covenant.gates.records import Records
from polydeukes.project.git_marks import branch_of
from polydeukes.project.places import name_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from pdks_covenant.gates.event import GateEvent
    from pdks_covenant.gates.facts import Attestation, GateRun
    from pdks_covenant.gates.turn import Turn
    from pdks_covenant.gates.worktree import Worktree
    from pdks_covenant.policy import Policy
    from polydeukes.gates.pending_trees import Outgoing
    from polydeukes.project.places import Project


class ProjectFacts(Facts):
    """What gates may ask about a project. Each answer is worked out on first use."""

    def __init__(
        self, project: Project, policy: Policy, session: str = "", *, in_git_hook: bool = False
    ) -> None:
        super().__init__(project.root, policy.gates, Records(project.folder, name_for(session)))
        self.project = project
        self._policy = policy
        self._in_git_hook = in_git_hook

    @cached_property
    def worktree(self) -> Worktree:
        from pdks_covenant.gates.worktree import Worktree
        from polydeukes.config.compiled import log_of

        log = self.workspace.relative(log_of(self.root, None, self._policy).path)
        return Worktree(self.root, self.project.top, filter(None, [log]))

    @cached_property
    def branch(self) -> str:
        name = branch_of(self.project)
        # A repository that keeps its refs in tables leaves this in the file.
        return "".join(self.worktree.git("branch", "--show-current")) if name == ".invalid" else name

    @cached_property
    def turn(self) -> Turn:
        from pdks_covenant.gates.turn import Turn

        return Turn(self.worktree, self.project.git_dir, self.branch)

    def outgoing(self, gate_event: GateEvent) -> AbstractContextManager[list[Outgoing]]:
        from polydeukes.gates.pending_trees import outgoing_of

        return outgoing_of(self.project, gate_event, in_git_hook=self._in_git_hook)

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
            return git_hook_will_judge(self.project, self.gates, f"pre-{step}", commands)

    def launches(
        self, argv: list[str], gate_event: GateEvent, *, needs_content: bool
    ) -> AbstractContextManager[list[GateRun]]:
        from polydeukes.gates.verify_runs import launches_of

        return launches_of(self, argv, gate_event, needs_content=needs_content)

    def hash_of(self, scope: list[str]) -> str:
        from pdks_covenant.gates.fingerprint import Fingerprints

        project = self.project
        return Fingerprints(self.worktree, project.git_dir, project.common_dir, project.folder()).of(scope)

    def attestation(self, gate_event: GateEvent) -> Attestation:
        from polydeukes.gates.attestation import attestation_of

        found = attestation_of(self, gate_event)
        if found.is_attested and self.records.session.get("refuted"):
            self.records.change("refuted", lambda _: {})
        return found
