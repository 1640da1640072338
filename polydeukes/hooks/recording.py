"""Enter a tool call that has ended in the session's history."""

from __future__ import annotations

import re

from pdks_core.errors import PdksError
from pdks_core.telemetry import timestamp
from polydeukes.hosts.base import at
from polydeukes.hosts.registry import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hooks.call import HookCall


def record_call(call: HookCall) -> None:
    event, action = call.event, call.action
    args = dict(event.args) if isinstance(event.args, dict) else {}
    fields: dict[str, Any] = {"succeeded": not event.has_failed}
    if action.is_shell:
        from pdks_core.passwords import without_passwords
        from pdks_covenant.shell.analysis import commands_of

        args["command"], goes_on = action.line, action.runs_in_background
        code = None if goes_on else call.host.exit_code(event)
        # Masked first: a command's spellings lose the quotes that tell where a password ends.
        analysis = commands_of(without_passwords(action.line))
        fields = {"exit": code, **({} if code is None else {"succeeded": code == 0})}
        fields["said"] = "" if goes_on else _what_its_tests_said(call)
        fields["commands"] = [] if analysis.unread else analysis.spellings
    elif owner := next((host for host in HOSTS.values() if host.starts_a_subagent(event.tool)), None):
        args.setdefault("subagent_type", args.get("agent_type") or owner.default_subagent)
        is_launched = at(event.payload, "tool_response", "status") == "async_launched"
        if not owner.waits_for_subagents or is_launched or action.runs_in_background:
            fields = {}
    if _writes_a_secret_file(call):
        args = {key: value for key, value in args.items() if "path" in key.lower()}
        fields |= {"commands": [it.words[0] for it in call.analysis.commands]} if action.is_shell else {}
    if call.approved:
        fields["approved"] = sorted({label for label, _ in call.approved})
    call.history.record(
        "call", timestamp(call.now_ms), id=event.call_id, name=event.tool, args=args, **fields
    )


def _writes_a_secret_file(call: HookCall) -> bool:
    """Say whether the call's arguments hold text for a file such as `.env`."""
    from pdks_core.redaction import is_secret_file

    if not call.action.is_shell:
        return call.action.is_edit and any(map(is_secret_file, call.action.paths()))
    if not any(map(is_secret_file, re.split(r"[\s<>|;&'\"]+", call.action.line))):
        return False
    return any(is_secret_file(write.path) and write.by != "cp" for write in call.analysis.writes)


def _what_its_tests_said(call: HookCall) -> str:
    from pdks_covenant.habits.command_kinds import CommandKinds

    try:
        vocabulary = CommandKinds(call.policy.data["habits"])
    except PdksError:
        vocabulary = CommandKinds({})
    return vocabulary.said(call.host.output(call.event)) if vocabulary.may_verify(call.action.line) else ""
