"""Judge what a line would commit or push, or leave that to git's hook."""

from __future__ import annotations

import os

from pdks_covenant.gates.event import GateEvent
from pdks_covenant.git.commands import GitCommand
from pdks_covenant.rulings import BLOCKED, SHELL_UNJUDGEABLE
from polydeukes.gates.left_to_git import git_hook_will_judge
from polydeukes.project.places import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.gates.foresight import Foresight
    from polydeukes.hooks.call import HookCall


def judge_line(call: HookCall, foresight: Foresight) -> None:
    project = call.project
    own = [GitCommand(it) for it in call.analysis.commands if _may_run_in(it.cwd, project)]
    if any(git.does("commit") for git in own):
        _judge_commit(call, foresight)
    elif any(git.does("rebase", "am") and git.options.has("--continue --resolved") for git in own):
        from polydeukes.hooks.agent_commit import judge_uncommitted

        # These commit without git's hook.
        judge_uncommitted(call, staged=not any(git.does("add", "stage", "rm") for git in own))
    if any(git.does("push") for git in own) and call.watch.state["held"] and not call.reply.blocks:
        from polydeukes.hooks.agent_commit import judge_push

        judge_push(call)


def _judge_commit(call: HookCall, foresight: Foresight) -> None:
    from polydeukes.gates.pending_trees import UnforeseenError
    from polydeukes.hooks.agent_commit import judge_commit

    project, gate_event = call.project, GateEvent("pre_commit")
    gate_event.analysis = call.analysis
    is_left_to_git = call.host.runs_git_hooks and git_hook_will_judge(
        project, call.policy.gates, "pre-commit", call.analysis.commands
    )
    try:
        for tree in (each.tree for each in foresight.outgoing(project, gate_event)):
            if str(tree.store.repository.root) == project.top and not call.reply.blocks:
                judge_commit(call, tree)
    except UnforeseenError as error:
        if not is_left_to_git:
            call.log([(BLOCKED, SHELL_UNJUDGEABLE, "-")])
            call.reply.blocks.append(f"Our git hook would not check this commit. {error}")


def _may_run_in(folder: str | None, project: Project) -> bool:
    return bool(project.top) and (folder is None or Project(os.path.realpath(folder)).top == project.top)
