"""Take an event to each project that it concerns."""

from __future__ import annotations

import os

from pdks_core.errors import PdksError
from pdks_core.telemetry import timestamp
from polydeukes.config.discovery import NAMES
from polydeukes.hooks.call import HookCall
from polydeukes.hooks.gates.relevance import may_meet_a_gate
from polydeukes.hooks.own_files import switches_hooks_off
from polydeukes.hosts import event as events
from polydeukes.hosts.tools import ToolAction
from polydeukes.project.places import Project, projects_above, upwards

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hosts.base import Host
    from polydeukes.hosts.event import HookEvent, HookReply


_SEND_CONTENT = [["git", verb] for verb in ("commit", "push", "rebase", "am")]


def handle(host: Host, event: HookEvent, reply: HookReply) -> None:
    action = ToolAction(event)
    if event.name == events.BEFORE and not (action.is_edit or action.is_opaque):
        if not event.tool:
            raise events.PayloadError("The host's payload names no tool.", "Run `pdks doctor`.")
        return
    steps = [HookCall(host, event, action, project, reply) for project in _projects(event, action)]
    home = [project.root for project in projects_above(event.cwd)] if len(steps) > 1 and event.cwd else []
    for step in steps:
        step.is_at_home = step.project.root in home or not home
    visited = []
    if event.name == events.BEFORE:
        visited = _before(steps, action, event, reply)
    elif event.name == events.PROMPT:
        _begin_turn(steps, event)
    for step in (step for step in steps if step.is_recorded):
        step.project.note_call(host.name)
        if event.name != events.BEFORE:
            _HANDLERS.get(event.name, _keep_gates)(step)
    if event.name == events.STOP and not reply.blocks:
        from polydeukes.hooks.turns import report_at_stop

        report_at_stop(steps)
    if any(step.met_the_valve for step in steps + visited):
        from polydeukes.hooks.overrides import settle_overrides

        settle_overrides(steps + visited)


def _projects(event: HookEvent, action: ToolAction) -> list[Project]:
    """Those around the call, around what it edits, and around where the host was started."""
    started = os.environ.get("CLAUDE_PROJECT_DIR") or event.text("workspace_root") or os.getcwd()
    edited = action.paths() if event.name in (events.BEFORE, events.AFTER) else ()
    folders = [event.cwd or started, started, *map(os.path.dirname, edited)]
    found: dict[str, Project] = {}
    for folder in dict.fromkeys(folders):
        found |= {project.root: project for project in projects_above(folder) if project.root not in found}
    if not found:
        # The config may have gone in this session, by a script or with a switch to an old branch.
        places = dict.fromkeys(place for folder in folders for place in upwards(os.path.realpath(folder)))
        return [it for it in map(Project, places) if os.access(it.pinned_policy(event.session), os.F_OK)]
    return list(found.values())


def _before(steps: list[HookCall], action: ToolAction, event: HookEvent, reply: HookReply) -> list[HookCall]:
    """Returns a step for each further project that the call turns out to concern."""
    from polydeukes.hooks.pre_tool import judge_call

    if not steps and (action.is_shell or action.paths()):
        _without_a_project(action, event, reply)
    judged = [step for step in steps if judge_call(step, _nested_worktrees(step.project, steps))]
    visited = [
        other for step in judged[:1] for other in _visited_worktrees(step, steps) if judge_call(other, [])
    ]
    for stage, chosen in (
        (_keep_habits, judged),
        (_hold_commit, judged + visited),
        (_keep_gates, judged),
        (_tell_precedent, judged),
        (_begin_watch, judged + visited),
    ):
        for step in chosen:
            if step.is_recorded and not reply.blocks:
                stage(step)
    return visited


def _visited_worktrees(step: HookCall, known: list[HookCall]) -> list[HookCall]:
    """Finds the repository's other working trees in which a line runs a command or writes a file."""
    if not (step.action.is_shell and step.project.has_linked_worktrees):
        return []
    folders = [command.cwd for command in step.analysis.commands if command.cwd]
    folders += [os.path.dirname(write.path) for write in step.analysis.writes]
    found = {project.root: project for folder in set(folders) for project in projects_above(folder)}
    return [
        step.in_project(project)
        for root, project in found.items()
        if project.common_dir == step.project.common_dir and all(it.project.root != root for it in known)
    ]


def _begin_turn(steps: list[HookCall], event: HookEvent) -> None:
    from polydeukes.hooks.turns import begin_turn
    from polydeukes.hosts.claude_code.host import is_a_prompt

    if not event.agent_id and is_a_prompt(event.text("prompt")):
        begin_turn(steps)


def _without_a_project(action: ToolAction, event: HookEvent, reply: HookReply) -> None:
    from polydeukes.hooks.broken_config import WAYS_OUT, is_a_way_out

    if not is_a_way_out(action, event.cwd):
        reply.blocks.append(
            f"The Polydeukes hook is registered, but there is no {NAMES[0]}, so this step is blocked. "
            f"Ask the user to restore it, to run `pdks init`, or to run `pdks uninstall`. {WAYS_OUT}"
        )


def _hold_commit(step: HookCall) -> None:
    if step.action.is_shell and any(it.words[:2] in _SEND_CONTENT for it in step.analysis.commands):
        from polydeukes.hooks.committing_line import judge_line

        _update_watch(step)
        judge_line(step)


def _keep_habits(step: HookCall) -> None:
    if step.action.is_shell and step.is_at_home and step.policy.data["habits"]["rules"]:
        from polydeukes.hooks.habits import judge_habits
        from polydeukes.hooks.pre_tool import report

        report(step, judge_habits(step))


def _tell_precedent(step: HookCall) -> None:
    if step.action.is_edit and step.policy.data.get("precedent"):
        from polydeukes.hooks.precedent import tell_precedent

        tell_precedent(step)


def _begin_watch(step: HookCall) -> None:
    """Also for an edit that a person has allowed, whose result must not look like a stranger's."""
    if step.action.is_opaque or step.valve.lifted:
        from polydeukes.project.open_calls import begin_call

        _update_watch(step)
        begin_call(step)


def _update_watch(step: HookCall) -> None:
    from polydeukes.project.file_states import MOST_FILES

    if step.watch.has_changes():
        from polydeukes.hooks.protected_changes import compare

        compare(step)
    step.pin_policy()
    step.watch.cover(step.full_policy)
    if step.watch.is_partial:
        step.reply.notices.append(
            f"Over {MOST_FILES:,} files are protected, so they are not compared after a command."
        )


def _keep_gates(step: HookCall) -> None:
    """A config that does not load has blocked every edit and command already. Here it only warns."""
    try:
        gates = step.policy.gates
    except PdksError as error:
        if step.event.name in (events.START, events.PROMPT, events.STOP):
            step.reply.notices.append(f"No gate was checked: {error}")
        return
    if may_meet_a_gate(step, gates):
        from polydeukes.hooks.gates.answering import keep_gates

        keep_gates(step)


def _nested_worktrees(project: Project, steps: list[HookCall]) -> list[str]:
    others = (step.project for step in steps if step.project.git_dir != step.project.common_dir)
    return [other.top + os.sep for other in others if other.top.startswith(project.root + os.sep)]


def _after_call(step: HookCall) -> None:
    from polydeukes.hooks.recording import record_call

    if step.action.is_opaque or step.action.is_edit:
        from polydeukes.hooks.post_tool import check_effects

        check_effects(step)
    record_call(step)
    _keep_gates(step)


def _subagent(step: HookCall) -> None:
    _keep_gates(step)
    if not step.reply.blocks:
        kind = "started" if step.event.name == events.SUBAGENT_START else "ended"
        step.history.record(kind, timestamp(step.now_ms))


def _start(step: HookCall) -> None:
    from polydeukes.hooks.clearing import clear_old_files

    _keep_gates(step)
    clear_old_files(step.project)


def _prompt(step: HookCall) -> None:
    from polydeukes.hooks.recording import record_prompt

    _keep_gates(step)
    if not step.reply.blocks:
        record_prompt(step)


def _config_change(step: HookCall) -> None:
    if switches_hooks_off(step.event.text("file_path"), step.project.root):
        step.reply.blocks.append(
            "This would switch the Polydeukes hooks off. It takes effect in a new session."
        )


_HANDLERS = {
    **dict.fromkeys((events.AFTER, events.FAILED), _after_call),
    **dict.fromkeys((events.SUBAGENT_START, events.SUBAGENT_STOP), _subagent),
    events.START: _start,
    events.PROMPT: _prompt,
    events.CONFIG_CHANGE: _config_change,
}
