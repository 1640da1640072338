"""Read and answer the events of Grok, which also runs the hooks that are registered for Claude Code."""

from __future__ import annotations

import json
import os

from polydeukes.hosts.base import ADVICE, SIDE_EVENTS, Host, message
from polydeukes.hosts.event import BEFORE, STOP, SUBAGENT_STOP, HookEvent
from polydeukes.hosts.translators import PATH_KEYS, edit, or_by_path, text_in, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from polydeukes.hosts.event import HookReply
    from polydeukes.hosts.translators import Files

HOOKS_FILE = ".grok/hooks/polydeukes.json"
_RENAMED = {"subagent_type": "agent_type", "subagent_id": "agent_id", "tool_result": "tool_response"}


def _edit_at_anchors(args: dict[str, Any], files: Files) -> None:
    from polydeukes.hosts.grok.anchored_edits import edited

    path = text_in(args, *PATH_KEYS)
    text = edited(files.text(path) or "", args.get("edits"))
    if text is None:
        edit(args, files)
    else:
        files.write(path, text)


class Grok(Host):
    """Grok, which spells its payloads in camel case."""

    name = "grok"
    marker_variables = ("GROK_SESSION_ID",)
    limits = {
        ADVICE: "grok: it has no channel for text that does not block",
        SIDE_EVENTS: "grok: it lets this event neither block nor inform",
    }
    shells = ("run_terminal_command", "run_terminal_cmd", "monitor")
    editors = {
        "write": or_by_path(write),
        "search_replace": or_by_path(edit),
        "hashline_edit": or_by_path(_edit_at_anchors),
    }
    readers = {"read_file": PATH_KEYS, "hashline_read": PATH_KEYS, "grep": ("path",)}
    harmless_tools = ("spawnsubagent",)
    protected_files = (".grok/hooks",)
    home_folder = ".grok"
    home_variable = "GROK_HOME"
    protected_in_home = ("trusted_folders.toml", "hooks")

    def has_sent(self, payload: dict[str, Any], registered_for: str, environment: Mapping[str, str]) -> bool:
        return "hookEventName" in payload and "hook_event_name" not in payload

    def has_own_hook(self, payload: dict[str, Any]) -> bool:
        root = os.environ.get("GROK_WORKSPACE_ROOT") or payload.get("workspaceRoot") or os.getcwd()
        return os.path.isfile(os.path.join(str(root), HOOKS_FILE))

    def starts_a_subagent(self, tool: str) -> bool:
        return tool.endswith("spawn_subagent")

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
        """Give a refusal in JSON, since Grok shows only the first line of stderr.

        It has no channel for advice.
        """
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
