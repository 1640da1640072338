from __future__ import annotations

import json

from polydeukes.hosts.base import Host, message
from polydeukes.hosts.event import BEFORE, STOP, SUBAGENT_STOP, HookEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hosts.event import HookReply

_RENAMED = {"subagent_type": "agent_type", "subagent_id": "agent_id", "tool_result": "tool_response"}


class Grok(Host):
    name = "grok"

    def read(self, payload: dict[str, Any]) -> HookEvent:
        keys = (
            "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in key) for key in payload
        )
        renamed = {_RENAMED.get(key, key): value for key, value in zip(keys, payload.values(), strict=True)}
        event = HookEvent(renamed)
        event.name = "".join(word[:1].upper() + word[1:] for word in event.name.split("_"))
        event.cwd = event.cwd or event.text("workspace_root")
        if isinstance(event.args, dict) and event.args.keys() == {"tool_name", "tool_input"}:
            # An MCP call has the real tool's name, but the arguments of `use_tool`, which dispatches it.
            event.args = event.args["tool_input"]
        if event.name == STOP and event.text("reason") not in ("", "end_turn"):
            event.name = "StopCancelled"
        return event

    def answer(self, event: str, reply: HookReply) -> tuple[int, str, str]:
        """It has no channel for advice, and shows only the first line of stderr."""
        if not reply.blocks:
            said = reply.context + reply.notices
            return 0, "", message(said) + "\n" if said else ""
        reason = message(reply.blocks + reply.context)
        decision = "block" if event in (STOP, SUBAGENT_STOP) else "deny" if event in (BEFORE, "") else None
        return (
            2,
            json.dumps({"decision": decision, "reason": reason}) + "\n" if decision else "",
            reason + "\n",
        )


HOST = Grok()
