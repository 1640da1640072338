"""Check a tool call before it runs: covenants, packs, habits, commits and gates, in that order."""

from __future__ import annotations

import os

from pdks_core.errors import PdksError
from pdks_covenant import reporting
from pdks_covenant.calls import JudgedCall, JudgeRequest, Tools
from pdks_covenant.judge import Judge
from pdks_covenant.rulings import BLOCKED, BUILT_IN, CHECK, PACK, SHELL_MOD, Judgment, Ruling, Violation
from pdks_covenant.workspace import Workspace
from polydeukes.config.compiled import load_policy
from polydeukes.config.discovery import NAMES, has_config
from polydeukes.hooks.asking import refuse_if_nobody_answers, take_asks
from polydeukes.hooks.packs import judge_packs
from polydeukes.hooks.relevance import has_gates_before_tool, has_lessons
from polydeukes.hosts.registry import foreign_shell_tools, shell_tools
from polydeukes.project.places import projects_above

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.policy import Policy
    from polydeukes.hooks.call import HookCall
    from polydeukes.hosts.event import HookEvent, HookReply
    from polydeukes.hosts.tools import ToolAction
    from polydeukes.project.places import Project

_SEND_CONTENT = [["git", verb] for verb in ("commit", "push", "rebase", "am")]


def check_calls(calls: list[HookCall]) -> list[HookCall]:
    """Put a tool call through every stage. Return a call for each other working tree that it reaches."""
    judged = [call for call in calls if _check_covenants(call, _nested_worktrees(call.project, calls))]
    reached = _visited_worktrees(judged[0], calls) if judged else []
    visited = [call for call in reached if _check_covenants(call, [])]
    stages = (
        (_check_packs, judged),
        (_check_habits, judged),
        (_check_commit, judged + visited),
        (_check_gates, judged),
        (_tell_lessons, judged),
        (_begin_watch, judged + visited),
    )
    try:
        for stage, chosen in stages:
            _run_stage(stage, chosen)
    finally:
        for foresight in filter(None, (call.foresight for call in judged + visited)):
            foresight.close()
    return visited


def check_reads(calls: list[HookCall]) -> None:
    """Check a call that changes no file: a read, a search, or an MCP tool that only fetches."""
    for stage in (_check_packs, _check_gates):
        _run_stage(stage, calls)


def check_without_project(action: ToolAction, event: HookEvent, reply: HookReply) -> None:
    """Block every edit and command but those that help to bring the config back."""
    from polydeukes.hooks.broken_config import WAYS_OUT, is_a_way_out

    if (action.is_shell or action.paths()) and not is_a_way_out(action, event.cwd):
        reply.blocks.append(
            f"The Polydeukes hook is registered, but there is no {NAMES[0]}, so this step is blocked. "
            f"Ask the user to restore it, to run `pdks init`, or to run `pdks uninstall`. {WAYS_OUT}"
        )


def request_of(call: HookCall, foreign: list[str]) -> JudgeRequest:
    """Put the call in the judge's terms. `foreign` are other working trees, nested in this one."""
    tool, action = call.event.tool, call.action
    shells = shell_tools() + foreign_shell_tools()
    if action.is_shell:
        calls = [JudgedCall(tool, {**action.args, "command": action.line}, analysis=call.analysis)]
        shells.append(tool)
    else:
        changes = [each for each in action.changes() if not each.path.startswith(tuple(foreign))]
        calls = [JudgedCall(tool, {"file_path": each.path}, each) for each in changes]
    tools = Tools([tool] if action.is_edit else [], shells, ["command"], unparsed=foreign_shell_tools())
    actor = {"agentType": call.event.agent_type} if call.event.agent_type else {}
    return JudgeRequest(calls, tools=tools, actor=actor, session=call.history)


def judge_request(call: HookCall, policy: Policy, request: JudgeRequest, foreign: list[str]) -> Judgment:
    """Apply the covenants, and refuse the commands that only a person may run. Nothing is logged."""
    workspace = Workspace(call.project.root, foreign)
    is_dry = request.session is None
    judgment = Judge(
        policy, request, workspace, call.now_ms, unattended=is_dry, override=call.override
    ).judge()
    if call.action.is_shell:
        from polydeukes.hooks.person_only import for_a_person

        for refusal in filter(None, (for_a_person(command, policy) for command in call.analysis.commands)):
            judgment.rulings.append(Ruling(BLOCKED, SHELL_MOD, "-", refusal, [Violation(refusal, None)]))
            call.override.refused.clear()
    return judgment


def _run_stage(stage: Callable[[HookCall], None], calls: list[HookCall]) -> None:
    for call in calls:
        if call.is_recorded and not call.reply.blocks:
            stage(call)
            refuse_if_nobody_answers(call.host, call.event, call.reply)


def _check_covenants(call: HookCall, foreign: list[str]) -> bool:
    """Judge the call and report the result. Return False if the config does not load."""
    request = request_of(call, foreign)
    try:
        policy = call.full_policy
        if call.action.is_edit and any(os.path.basename(path) in NAMES for path in call.action.paths()):
            _require_no_repair(call.project.config_root)
    except PdksError as error:
        from polydeukes.hooks.broken_config import judge_without_config

        _report(call, judge_without_config(call, request, error))
        return False
    _report(call, judge_request(call, policy, request, foreign))
    return True


def _check_commit(call: HookCall) -> None:
    if call.action.is_shell and any(it.words[:2] in _SEND_CONTENT for it in call.analysis.commands):
        from polydeukes.gates.foresight import Foresight
        from polydeukes.hooks.committing_line import judge_line

        call.foresight = Foresight()
        _update_watch(call)
        judge_line(call, call.foresight)


def _check_packs(call: HookCall) -> None:
    if call.policy.packs["rules"]:
        from polydeukes.hooks.call_notes import note_call

        if (judgment := judge_packs(call)).rulings:
            _report(call, judgment)
        note_call(call)


def _check_habits(call: HookCall) -> None:
    if call.action.is_shell and call.is_at_home and call.policy.data["habits"]["rules"]:
        from polydeukes.hooks.habits import judge_habits

        _report(call, judge_habits(call))


def _check_gates(call: HookCall) -> None:
    if has_gates_before_tool(call):
        from polydeukes.hooks.gates import answering, tool_events

        answering.apply_gates(call, tool_events.before_tool)


def _tell_lessons(call: HookCall) -> None:
    if not has_lessons(call):
        return
    if written := [it.path for it in call.analysis.writes] if call.action.is_shell else call.action.paths():
        from polydeukes.hooks.lessons import tell_lessons

        tell_lessons(call, written)


def _begin_watch(call: HookCall) -> None:
    """Watch the protected files during a call that may write them.

    That includes an edit that a person has allowed, whose result must not look like a stranger's.
    """
    if call.action.is_opaque or call.override.lifted:
        _update_watch(call)
        call.note_as_open()


def _update_watch(call: HookCall) -> None:
    from polydeukes.project.file_states import MOST_FILES

    if call.watch.has_changes():
        from polydeukes.hooks.protected_changes import compare

        compare(call)
    call.pin_policy()
    call.watch.cover(call.full_policy)
    if call.watch.is_partial:
        call.reply.notices.append(
            f"Over {MOST_FILES:,} files are protected, so they are not compared after a command."
        )


def _visited_worktrees(call: HookCall, known: list[HookCall]) -> list[HookCall]:
    """Find the repository's other working trees in which a line runs a command or writes a file."""
    if not (call.action.is_shell and call.project.has_linked_worktrees):
        return []
    folders = [command.cwd for command in call.analysis.commands if command.cwd]
    folders += [os.path.dirname(write.path) for write in call.analysis.writes]
    found = {project.root: project for folder in set(folders) for project in projects_above(folder)}
    return [
        call.in_project(project)
        for root, project in found.items()
        if project.common_dir == call.project.common_dir and all(it.project.root != root for it in known)
    ]


def _nested_worktrees(project: Project, calls: list[HookCall]) -> list[str]:
    others = (call.project for call in calls if call.project.git_dir != call.project.common_dir)
    return [other.top + os.sep for other in others if other.top.startswith(project.root + os.sep)]


def _require_no_repair(root: str) -> None:
    """Raise for a config that does not load, which the turn's pinned policy would hide."""
    if has_config(root):
        load_policy(root)


def _report(call: HookCall, judgment: Judgment) -> None:
    reporting.redact(judgment, call.action.line if call.action.is_shell else "")
    take_asks(call, judgment)
    call.log(reporting.rows(judgment))
    blocked = [ruling for ruling in judgment.spoken if ruling.outcome == BLOCKED]
    if blocked:
        lines = [line for ruling in blocked for line in reporting.lines_of(ruling)]
        lines += dict.fromkeys(filter(None, map(_what_to_do, blocked)))
        call.reply.blocks.append("\n".join(lines))
    for ruling in judgment.spoken:
        if ruling.outcome != BLOCKED and ruling.label != CHECK:
            heading = (
                "Advice, which does not block"
                if ruling.outcome == "advised"
                else "Allowed by the user's override token"
            )
            call.reply.context.append(f"{heading}: " + "\n".join(reporting.lines_of(ruling)))


def _what_to_do(ruling: Ruling) -> str | None:
    if ruling.label in BUILT_IN:
        advice = "Go on without changing it; reading it is fine. If it must change, ask the user to do that."
        return advice if ruling.subject != "-" else None
    if ruling.breaks and ruling.breaks[0].relation == PACK:
        return "Nothing was run. Take the safe way or ask the user; do not work around the rule."
    if ruling.is_unjudged:
        return "If the file is at fault, fix it in the same step. If the rule is, tell the user."
    return "Nothing was changed. Redo this step so that the rule holds; do not work around it."
