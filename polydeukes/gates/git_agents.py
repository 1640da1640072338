"""Answer a git hook that runs within an agent's call."""

import os
from importlib import import_module

from pdks_core.errors import PdksError
from polydeukes.config.discovery import has_config
from polydeukes.gates.at_commit import refusals_at_push
from polydeukes.gates.git_gates import keep_git_gates
from polydeukes.gates.git_hook_run import HookRun
from polydeukes.hooks.agent_commit import refusals_in_git
from polydeukes.hooks.overrides import settle_overrides
from polydeukes.hooks.step import Step
from polydeukes.hosts.event import Event, Reply
from polydeukes.hosts.tools import Action


def refusals_of_agent(run: HookRun, call: Event) -> list[str]:
    """Judge by the agent's own rules and then by `githooks`, with all that the config had in this turn."""
    # A hook that several repositories share also runs where there is no project.
    if not has_config(run.project.config_root) and not os.path.exists(
        run.project.pinned_policy(call.session)
    ):
        return []
    if run.hook == "pre-commit" and (refused := refusals_in_git(run.project, call)):
        return refused
    host = import_module(f"polydeukes.hosts.{call.text('host').replace('-', '_')}").HOST
    step = Step(host, call, Action(call), run.project, Reply())
    try:
        policy = step.policy
    except PdksError as error:
        return [str(error), "Tell the user, if you cannot mend the config."]
    if run.hook == "pre-push" and (pushed := [update.tip for update in run.updates if update.tip]):
        step.reply.blocks += refusals_at_push(run.project, policy, call.session, step.valve, pushed)
        settle_overrides([step])
    if step.reply.blocks or run.event not in policy.gates["events"]:
        return step.reply.blocks
    return keep_git_gates(run, policy, is_agents=True)
