"""Work out what the git commands of an agent's line mean for one project's gates."""

from __future__ import annotations

import os
import re

from pdks_covenant.gates.event import is_commit
from pdks_covenant.git.commands import GitCommand, forces_push
from pdks_covenant.git.line import GitLine
from polydeukes.gates.checkouts import Checkouts
from polydeukes.project.places import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.git.position import Checkout, Position
    from pdks_covenant.shell.findings import Analysis, Command
    from polydeukes.hooks.call import HookCall


class GitEvents:
    """The pushes, commits and changes of branches in one line."""

    def __init__(self, call: HookCall) -> None:
        self._call = call
        self._project = call.project
        self._checkouts = Checkouts(call.project)
        self._line = GitLine(call.analysis, self._checkouts.of, self._if_failing)

    def forces_push(self) -> bool:
        """Say whether the line forces a push, also by a remote's config or by a lease on a shared branch."""
        return any(self._is_forced(command, position) for command, position in self._runs("push"))

    def changed_branches(self) -> list[str]:
        from pdks_covenant.git.branches import CHANGES, changed_branches

        ours = ((command, at) for command, at in self._runs(*CHANGES) if self._is_ours(at.checkout))
        found = (branch for command, at in ours for branch in changed_branches(_as_run(command, at), at))
        return list(dict.fromkeys(found))

    def commits_to_come(self) -> list[tuple[Project, str]]:
        """Return, for each `git commit`, the project where it may run, and the branch there."""
        found = {}
        for command, position in self._runs("commit"):
            if is_commit(command) and (project := self._project_in(position.checkout)):
                found[project.root, position.branch] = project, position.branch
        return list(found.values())

    def committed_in(self) -> list[Project]:
        """Return the projects in which the line has committed, given that it succeeded."""
        proven = (command for command in self._line.commands if is_commit(command) and command.decides_exit)
        projects = filter(None, (self._project_in(self._checkouts.of(command)) for command in proven))
        return list({project.root: project for project in projects}.values())

    def _runs(self, *subcommands: str) -> list[tuple[Command, Position]]:
        commands = [command for command in self._line.commands if command.words[1] in subcommands]
        return [(command, position) for command in commands for position in self._line.positions[command]]

    def _is_forced(self, command: Command, position: Position) -> bool:
        from pdks_covenant.git.pushes import default_branches, leased_branches, usual_remote

        git = _as_run(command, position)
        if forces_push(command, position.checkout.settings, usual_remote(git, position)):
            return True
        shared = "|".join(self._call.policy.gates["shared_branches"])
        return git.does("push") and any(
            re.search(shared, branch) or branch in default_branches(git, position)
            for branch in leased_branches(git, position)
        )

    def _is_ours(self, checkout: Checkout) -> bool:
        """Say whether it is a worktree of the project's repository, or a repository inside the project."""
        is_inside = checkout.top.startswith(os.path.join(self._project.root, ""))
        return is_inside or checkout.common_dir == self._project.common_dir

    def _project_in(self, checkout: Checkout) -> Project | None:
        project = self._project
        if not self._is_ours(checkout):
            return None
        if checkout.common_dir != project.common_dir or checkout.git_dir == project.git_dir:
            return project
        root = os.path.normpath(os.path.join(checkout.top, os.path.relpath(project.root, project.top)))
        return Project(root, project.config_root) if os.path.isdir(root) else None

    def _if_failing(self, commands: list[Command]) -> Analysis:
        from pdks_covenant.shell.analysis import analyse

        call = self._call
        failing = [command.written for command in commands]
        return analyse(call.action.line, call.event.cwd or self._project.root, {}, failing)


def _as_run(command: Command, position: Position) -> GitCommand:
    """Read a git command as it would run.

    Only a push depends on the stored config, which takes time to read.
    """
    return GitCommand(command, position.checkout.settings if command.words[1] == "push" else None)
