"""Before a line that runs `git commit`: judge what it would commit, or leave that to git's hook."""

from __future__ import annotations

import os
from contextlib import suppress

from pdks_core.errors import PdksError
from pdks_covenant.gates.git_commands import skips_hooks
from pdks_covenant.gates.occasion import Occasion, is_commit
from pdks_covenant.rulings import BLOCKED, SHELL_UNJUDGEABLE
from polydeukes.gates.git_hook_files import install_git_hooks, will_run
from polydeukes.hooks.places import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.step import Step


def judge_line(step: Step) -> None:
    project = step.project
    commits = [it for it in step.analysis.commands if is_commit(it) and _may_run_in(it.cwd, project)]
    if not commits:
        return
    is_left_to_git = not any(map(skips_hooks, commits)) and _has_git_hook(step)
    if is_left_to_git and not step.watch.touched_now() and not any(it.blocks for it in step.policy.rules):
        return
    from polydeukes.gates.outgoing import UnforeseenError, outgoing_of
    from polydeukes.hooks.agent_commit import judge_commit

    occasion = Occasion("pre_commit")
    occasion.analysis = step.analysis
    try:
        with outgoing_of(project, occasion, in_git_hook=False) as outgoing:
            for tree in (each.tree for each in outgoing):
                if str(tree.store.repository.root) == project.top and not step.reply.blocks:
                    judge_commit(step, tree)
    except UnforeseenError as error:
        if not is_left_to_git:
            step.log([(BLOCKED, SHELL_UNJUDGEABLE, "-")])
            step.reply.blocks.append(f"Our git hook would not check this commit. {error}")


def _may_run_in(folder: str | None, project: Project) -> bool:
    return bool(project.top) and (folder is None or Project(os.path.realpath(folder)).top == project.top)


def _has_git_hook(step: Step) -> bool:
    """Installs it if need be: another tool may have replaced it since the session began."""
    if will_run(step.project, "pre-commit"):
        return True
    with suppress(PdksError):
        step.reply.notices += install_git_hooks(step.project.root, step.policy.gates, at_start=True)
    return will_run(step.project, "pre-commit")
