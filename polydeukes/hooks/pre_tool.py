"""Before a tool call: put it to the judge."""

from __future__ import annotations

import os

from pdks_core.errors import PdksError
from pdks_covenant import reporting
from pdks_covenant.calls import JudgedCall, JudgeRequest, Tools
from pdks_covenant.judge import Judge
from pdks_covenant.rulings import BLOCKED, BUILT_IN, CHECK, SHELL_MOD, Judgment, Ruling, Violation
from pdks_covenant.workspace import Workspace
from polydeukes.config.compiled import load_policy
from polydeukes.config.discovery import NAMES, has_config
from polydeukes.hooks.own_files import for_a_person
from polydeukes.hosts.tools import FOREIGN_SHELLS, SHELLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall


def request_of(step: HookCall, foreign: list[str]) -> JudgeRequest:
    event, action = step.event, step.action
    if action.is_shell:
        calls = [JudgedCall(event.tool, {**action.args, "command": action.line}, cwd=event.cwd or None)]
    else:
        changes = [each for each in action.changes() if not each.path.startswith(tuple(foreign))]
        calls = [JudgedCall(event.tool, {"file_path": each.path}, each) for each in changes]
    shells = [*SHELLS, *FOREIGN_SHELLS, *[event.tool] * action.is_shell]
    tools = Tools([event.tool] * action.is_edit, shells, ["command"], unparsed=FOREIGN_SHELLS)
    actor = {"agentType": event.agent_type} if event.agent_type else {}
    return JudgeRequest(calls, tools=tools, actor=actor, session=step.history)


def judge_call(step: HookCall, foreign: list[str]) -> bool:
    """`foreign`: other working trees, nested in this one. False if the config does not load."""
    request, workspace = request_of(step, foreign), Workspace(step.project.root, foreign)
    try:
        policy = step.full_policy
        if step.action.is_edit and any(os.path.basename(path) in NAMES for path in step.action.paths()):
            _require_no_repair(step.project.config_root)
    except PdksError as error:
        from polydeukes.hooks.broken_config import judge_without_config

        report(step, judge_without_config(step, request, error))
        return False
    judgment = Judge(policy, request, workspace, step.now_ms, valve=step.valve).judge()
    for call in request.calls:
        if call.analysis:
            step.analysis = call.analysis
        commands = call.analysis.commands if call.analysis else ()
        for refusal in filter(None, (for_a_person(command, policy) for command in commands)):
            judgment.rulings.append(Ruling(BLOCKED, SHELL_MOD, "-", refusal, [Violation(refusal, None)]))
            step.valve.refused.clear()
    report(step, judgment)
    return True


def _require_no_repair(root: str) -> None:
    """Raises for a config that does not load, which the turn's pinned policy would hide."""
    if has_config(root):
        load_policy(root)


def report(step: HookCall, judgment: Judgment) -> None:
    reporting.redact(judgment, step.action.line if step.action.is_shell else "")
    step.log(reporting.rows(judgment))
    blocked = [ruling for ruling in judgment.spoken if ruling.outcome == BLOCKED]
    if blocked:
        lines = [line for ruling in blocked for line in reporting.lines_of(ruling)]
        lines += dict.fromkeys(filter(None, map(_what_to_do, blocked)))
        step.reply.blocks.append("\n".join(lines))
    for ruling in judgment.spoken:
        if ruling.outcome != BLOCKED and ruling.label != CHECK:
            lead = (
                "Advice, which does not block" if ruling.outcome == "advised" else "Let through by a witness"
            )
            step.reply.context.append(f"{lead}: " + "\n".join(reporting.lines_of(ruling)))


def _what_to_do(ruling: Ruling) -> str | None:
    if ruling.label in BUILT_IN:
        advice = "Go on without changing it; reading it is fine. If it must change, ask the user to do that."
        return advice if ruling.subject != "-" else None
    if ruling.is_unjudged:
        return "If the file is at fault, mend it in the same step. If the rule is, tell the user."
    return "Nothing was changed. Redo this step so that the rule holds; do not work around it."
