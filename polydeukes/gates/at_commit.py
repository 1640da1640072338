"""The agent's gates that need the content, judged in git's hooks, where that content is known."""

import time

from pdks_core.telemetry import timestamp
from pdks_covenant import reporting
from pdks_covenant.gates.content_gates import HOOK_STEPS, git_hook_can_judge
from pdks_covenant.gates.keeper import Keeper
from pdks_covenant.gates.occasion import Occasion
from pdks_covenant.policy import Policy
from pdks_covenant.rulings import BLOCKED, Judgment
from pdks_covenant.shell.analysis import commands_of
from pdks_covenant.valve import Valve
from polydeukes.config.compiled import log_of
from polydeukes.gates.project_facts import ProjectFacts
from polydeukes.hooks.places import Project


def refusals_at_commit(project: Project, policy: Policy, session: str, valve: Valve) -> list[str]:
    """Judge an agent's commit, on the index that git names, by the entries of `on.pre_commit`."""
    return _refusals(project, policy, session, valve, Occasion("pre_commit"))


def refusals_at_push(
    project: Project, policy: Policy, session: str, valve: Valve, pushed: list[str]
) -> list[str]:
    """Judge the commits that an agent pushes, by the entries of `on.pre_command`."""
    occasion = Occasion("pre_command")
    occasion.pushed = pushed
    return _refusals(project, policy, session, valve, occasion)


def _refusals(project: Project, policy: Policy, session: str, valve: Valve, occasion: Occasion) -> list[str]:
    occasion.line = f"git {HOOK_STEPS[occasion.event]}"
    occasion.analysis = commands_of(occasion.line)
    keeper = Keeper(ProjectFacts(project, policy, session, in_git_hook=True), valve)
    keeper.keep_these(
        [
            gate
            for gate in policy.gates["events"].get(occasion.event, ())
            if gate["verb"] in ("block", "run") and git_hook_can_judge(gate, occasion.event)
        ],
        occasion,
    )
    judgment = Judgment(keeper.rulings)
    reporting.redact(judgment)
    log_of(project.root, None, policy).append(timestamp(time.time() * 1000), reporting.rows(judgment))
    return [ruling.headline for ruling in judgment.rulings if ruling.outcome == BLOCKED]
