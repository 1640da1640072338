"""After a tool call: enter it in the session's history."""

from __future__ import annotations

import re

from pdks_core.errors import PdksError
from pdks_core.telemetry import timestamp
from polydeukes.hosts.base import at
from polydeukes.hosts.event import FAILED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hooks.call import HookCall


def record_call(step: HookCall) -> None:
    event, action = step.event, step.action
    args = dict(event.args) if isinstance(event.args, dict) else {}
    fields: dict[str, Any] = {"succeeded": event.name != FAILED}
    if action.is_shell:
        from pdks_core.passwords import without_passwords
        from pdks_covenant.shell.analysis import commands_of

        args["command"], goes_on = action.line, action.runs_in_background
        code = None if goes_on else step.host.exit_code(event)
        # Masked first: a command's spellings lose the quotes that tell where a password ends.
        analysis = commands_of(without_passwords(action.line))
        fields = {"exit": code, **({} if code is None else {"succeeded": code == 0})}
        fields["said"] = "" if goes_on else _what_its_tests_said(step)
        fields["commands"] = [] if analysis.unread else analysis.spellings
    elif event.tool in ("Agent", "Task") or event.tool.endswith(("spawn_agent", "spawn_subagent")):
        usual = "default" if event.tool.endswith("spawn_agent") else "general-purpose"
        args.setdefault("subagent_type", args.get("agent_type") or usual)
        is_launched = at(event.payload, "tool_response", "status") == "async_launched"
        if usual == "default" or is_launched or action.runs_in_background:
            fields = {}
    if _writes_a_secret_file(step):
        args = {key: value for key, value in args.items() if "path" in key.lower()}
        fields |= {"commands": [it.words[0] for it in step.analysis.commands]} if action.is_shell else {}
    step.history.record(
        "call", timestamp(step.now_ms), id=event.call_id, name=event.tool, args=args, **fields
    )


def _writes_a_secret_file(step: HookCall) -> bool:
    """Says whether the call's arguments hold text for a file such as `.env`."""
    from pdks_core.redaction import is_secret_file

    if not step.action.is_shell:
        return step.action.is_edit and any(map(is_secret_file, step.action.paths()))
    if not any(map(is_secret_file, re.split(r"[\s<>|;&'\"]+", step.action.line))):
        return False
    return any(is_secret_file(write.path) and write.by != "cp" for write in step.analysis.writes)


def record_prompt(step: HookCall) -> None:
    """Not its text. It marks where one run of steps ends and the next begins."""
    from polydeukes.hosts.claude_code.host import is_a_prompt

    if not step.event.agent_id and is_a_prompt(step.event.text("prompt")):
        step.history.record("prompt", timestamp(step.now_ms))


def _what_its_tests_said(step: HookCall) -> str:
    from pdks_covenant.habits.command_kinds import CommandKinds

    try:
        vocabulary = CommandKinds(step.policy.data["habits"])
    except PdksError:
        vocabulary = CommandKinds({})
    return vocabulary.said(step.host.output(step.event)) if vocabulary.may_verify(step.action.line) else ""
