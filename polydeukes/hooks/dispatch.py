"""Take an event to each project that it concerns."""

from __future__ import annotations

import os

from pdks_core.errors import PdksError
from polydeukes.config.discovery import NAMES
from polydeukes.hooks.places import projects_above
from polydeukes.hooks.relevance import may_meet_a_gate
from polydeukes.hooks.step import Step
from polydeukes.hosts import event as events
from polydeukes.hosts.tools import Action

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.places import Project
    from polydeukes.hosts.event import Event, Reply
    from polydeukes.hosts.host import Host


def handle(host: Host, event: Event, reply: Reply) -> None:
    action = Action(event)
    if event.name == events.BEFORE and not (action.is_edit or action.is_opaque):
        if not event.tool:
            raise events.PayloadError("The host's payload names no tool.", "Run `pdks doctor`.")
        return
    steps = [Step(host, event, action, project, reply) for project in _projects(event, action)]
    home = [project.root for project in projects_above(event.cwd)] if len(steps) > 1 and event.cwd else []
    for step in steps:
        step.is_at_home = step.project.root in home or not home
    if event.name == events.BEFORE:
        _before(steps, action, reply)
    for step in steps:
        if step.is_recorded:
            _record(step)


def _projects(event: Event, action: Action) -> list[Project]:
    """Those around the call, around what it edits, and around where the host was started."""
    started = os.environ.get("CLAUDE_PROJECT_DIR") or event.text("workspace_root") or os.getcwd()
    edited = action.paths() if event.name == events.BEFORE else ()
    folders = [event.cwd or started, started, *map(os.path.dirname, edited)]
    found: dict[str, Project] = {}
    for folder in dict.fromkeys(folders):
        found |= {project.root: project for project in projects_above(folder) if project.root not in found}
    return list(found.values())


def _before(steps: list[Step], action: Action, reply: Reply) -> None:
    from polydeukes.hooks.before import is_diagnosis, judge_call

    if not steps and (action.is_shell or action.paths()) and not is_diagnosis(action):
        reply.blocks.append(
            f"The Polydeukes hook is registered, but there is no {NAMES[0]}, so this step is blocked. "
            "Ask the user to restore it, to run `pdks init`, or to run `pdks adapter HOST remove`."
        )
    policies = [judge_call(step, _nested_worktrees(step.project, steps)) for step in steps]
    for step, policy in zip(steps, policies, strict=True):
        if (
            action.is_edit
            and not reply.blocks
            and step.is_recorded
            and policy
            and policy.data.get("precedent")
        ):
            from polydeukes.hooks.precedent import tell_precedent

            tell_precedent(step)
    for step, policy in zip(steps, policies, strict=True):
        if policy and not reply.blocks:
            _keep_gates(step)
    if action.is_opaque and not reply.blocks:
        from polydeukes.hooks.watch import Watch

        for step, policy in zip(steps, policies, strict=True):
            if (
                policy
                and step.is_recorded
                and (warning := Watch(step.project, step.event).begin(policy, step.now_ms))
            ):
                reply.notices.append(warning)


def _keep_gates(step: Step) -> None:
    """A config that does not load has blocked every edit and command already. Here it only warns."""
    try:
        gates = step.policy.gates
    except PdksError as error:
        if step.event.name in (events.START, events.PROMPT, events.STOP):
            step.reply.notices.append(f"No gate was checked: {error}")
        return
    if step.is_recorded and may_meet_a_gate(step, gates):
        from polydeukes.gates.in_hooks import keep_gates

        keep_gates(step)


def _nested_worktrees(project: Project, steps: list[Step]) -> list[str]:
    others = (step.project for step in steps if step.project.git_dir != step.project.common_dir)
    return [other.top + os.sep for other in others if other.top.startswith(project.root + os.sep)]


def _record(step: Step) -> None:
    name = step.event.name
    step.project.note_call(step.host.name)
    if name == events.BEFORE:
        return
    from pdks_core.telemetry import timestamp
    from polydeukes.hooks import after

    if name in (events.AFTER, events.FAILED):
        if step.action.is_opaque:
            from polydeukes.hooks.aftermath import compare

            compare(step)
        after.record_call(step)
    elif name in (events.SUBAGENT_START, events.SUBAGENT_STOP):
        _keep_gates(step)
        if not step.reply.blocks:
            step.history.record(
                "started" if name == events.SUBAGENT_START else "ended", timestamp(step.now_ms)
            )
        return
    elif name == events.START:
        after.clear_old_files(step)
    elif name == events.CONFIG_CHANGE and after.switches_hooks_off(step):
        step.reply.blocks.append(
            "This would switch the Polydeukes hooks off. It takes effect in a new session."
        )
    _keep_gates(step)
