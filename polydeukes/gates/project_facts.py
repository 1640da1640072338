"""The facts of one project."""

from __future__ import annotations

from functools import cached_property

from pdks_covenant.gates.facts import Facts
from pdks_covenant.gates.records import Records
from polydeukes.hooks.git_marks import branch_of
from polydeukes.hooks.places import name_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.facts import Standing
    from pdks_covenant.gates.occasion import Occasion
    from pdks_covenant.gates.worktree import Worktree
    from pdks_covenant.policy import Policy
    from polydeukes.hooks.places import Project


class ProjectFacts(Facts):
    def __init__(self, project: Project, policy: Policy, session: str = "") -> None:
        super().__init__(project.root, policy.gates, Records(project.folder, name_for(session)))
        self.project = project
        self._policy = policy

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

    def hash_of(self, scope: list[str]) -> str:
        from pdks_covenant.gates.fingerprint import Fingerprints

        project = self.project
        return Fingerprints(self.worktree, project.git_dir, project.common_dir, project.folder()).of(scope)

    def standing(self, occasion: Occasion) -> Standing:
        from polydeukes.gates.standing import standing_of

        found = standing_of(self, occasion)
        if found.is_attested and self.records.session.get("refuted"):
            self.records.change("refuted", lambda _: {})
        return found
