from __future__ import annotations

import json
import os

from polydeukes.hosts.base import Host, at, text_of
from polydeukes.hosts.event import BEFORE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hosts.event import HookEvent, HookReply


class ClaudeCode(Host):
    name = "claude-code"
    human_mark = b'"human"'

    def answer(self, event: str, reply: HookReply) -> tuple[int, str, str]:
        """Gives a refusal as JSON too. With stderr alone, Claude Code quotes our whole command before it."""
        code, out, err = super().answer(event, reply)
        if code and event == BEFORE and "CLAUDE_CODE_ENTRYPOINT" in os.environ:
            denial = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": err}
            out = json.dumps({"hookSpecificOutput": denial}) + "\n"
        return code, out, err

    def exit_code(self, event: HookEvent) -> int | None:
        """Its own shells give no code for a success, but a failure has an event of its own."""
        code = super().exit_code(event)
        return 0 if code is None and event.tool in ("Bash", "PowerShell") else code

    def typed_text(self, row: dict[str, Any]) -> str | None:
        if row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary"):
            return None
        if row.get("type") == "user" and at(row, "origin", "kind") == "human":
            return text_of(at(row, "message", "content"))
        is_queued = row.get("type") == "attachment" and at(row, "attachment", "type") == "queued_command"
        if is_queued and at(row, "attachment", "origin", "kind") == "human":
            return text_of(at(row, "attachment", "prompt"))
        return None


def is_a_prompt(text: str) -> bool:
    return not text.startswith(("<task-notification>", "<bash-", "<local-command-", "[Request interrupted"))


HOST = ClaudeCode()
