"""Answer a git hook that runs within an agent's call."""

import os

from pdks_core.errors import PdksError
from polydeukes.config.discovery import has_config
from polydeukes.git_hooks.agent_gates import refusals_at_commit, refusals_at_push
from polydeukes.git_hooks.gates import apply_git_gates
from polydeukes.git_hooks.run import HookRun
from polydeukes.hooks.agent_commit import judge_uncommitted
from polydeukes.hooks.asking import approvals_of_running_call
from polydeukes.hooks.call import HookCall
from polydeukes.hooks.overrides import settle_overrides
from polydeukes.hosts.event import HookEvent, HookReply
from polydeukes.hosts.registry import HOSTS
from polydeukes.hosts.tools import ToolAction


def refusals_of_agent(run: HookRun, event: HookEvent) -> list[str]:
    """Judge by the agent's own rules and then by `githooks`, with all that the config had in this turn."""
    # A hook that several repositories share also runs where there is no project.
    if not has_config(run.project.config_root) and not os.path.exists(
        run.project.pinned_policy(event.session)
    ):
        return []
    call = HookCall(HOSTS[event.text("host")], event, ToolAction(event), run.project, HookReply())
    try:
        _judge(run, call)
    except PdksError as error:
        return [
            f"This step of the agent's cannot be judged: {error}",
            "Tell the user, if you cannot fix that.",
        ]
    settle_overrides([call])
    if call.reply.blocks or run.event not in call.policy.gates["events"]:
        return call.reply.blocks
    return apply_git_gates(run, call.policy, is_agents=True)


def _judge(run: HookRun, call: HookCall) -> None:
    project, policy, session, blocks = run.project, call.policy, call.event.session, call.reply.blocks
    approved = approvals_of_running_call(project, call.event)
    if run.hook == "pre-commit":
        judge_uncommitted(call, staged=True)
        if not blocks:
            blocks += refusals_at_commit(project, policy, session, call.override, approved)
    elif run.hook == "pre-push" and (pushed := [update.tip for update in run.updates if update.tip]):
        blocks += refusals_at_push(project, policy, session, call.override, pushed, approved)
