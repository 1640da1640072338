"""Read and answer the events of Cursor, which can also run the hooks that are registered for Claude Code."""

from __future__ import annotations

import os

from pdks_core.state import parse_row
from polydeukes.hosts.base import (
    STOP_FEEDBACK,
    Host,
    has_text,
    json_answer,
    message,
    with_stop_feedback_renamed,
)
from polydeukes.hosts.event import BEFORE, PROMPT, STOP, SUBAGENT_START, SUBAGENT_STOP, HookEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from polydeukes.hosts.event import HookReply

HOOKS_FILE = ".cursor/hooks.json"
ROOT_VARIABLE = "CURSOR_PROJECT_DIR"
ALLOW = {"permission": "allow"}
"""Means "go on" before a tool, where it takes silence for a failure. Its own prompts still follow."""


class Cursor(Host):
    """Cursor, which has payloads and answers of its own."""

    name = "cursor"
    marker_variables = ("CURSOR_AGENT",)
    advises_before_a_tool = False
    shells = ("Shell",)
    readers = {"Read": ("file_path", "path"), "Grep": ("file_path", "path")}
    protected_files = (HOOKS_FILE,)
    home_folder = ".cursor"
    protected_in_home = ("hooks.json",)

    def has_sent(self, payload: dict[str, Any], registered_for: str, environment: Mapping[str, str]) -> bool:
        return registered_for == "claude-code" and (
            "cursor_version" in payload or "workspace_roots" in payload
        )

    def has_own_hook(self, payload: dict[str, Any]) -> bool:
        root = os.environ.get(ROOT_VARIABLE) or os.getcwd()
        return has_text(os.path.join(root, HOOKS_FILE), f"hook {self.name}")

    def read(self, payload: dict[str, Any]) -> HookEvent:
        roots, output = payload.get("workspace_roots"), payload.get("tool_output")
        root = roots[0] if isinstance(roots, list) and roots else None
        renamed = {
            "session_id": payload.get("conversation_id") or payload.get("session_id"),
            "cwd": payload.get("cwd") or root,
            "workspace_root": root,
            "agent_type": payload.get("subagent_type"),
            "agent_id": payload.get("subagent_id"),
            "tool_response": parse_row(output.encode(errors="replace"))
            if isinstance(output, str)
            else output,
            "error": payload.get("error_message"),
            "stop_hook_active": bool(payload.get("loop_count")),
        }
        event = HookEvent({**payload, **renamed})
        event.name = PROMPT if event.name == "beforeSubmitPrompt" else event.name[:1].upper() + event.name[1:]
        if event.tool.startswith("MCP:"):
            event.tool = "mcp__" + event.tool.removeprefix("MCP:")
        if event.name == STOP and event.text("status") not in ("", "completed"):
            event.name = "StopCancelled"
        return with_stop_feedback_renamed(event)

    def mcp_name(self, tool: str) -> str:
        return tool.replace("mcp__", "mcp____", 1) if tool.count("__") == 1 else super().mcp_name(tool)

    def answer(self, event: str, reply: HookReply) -> tuple[int, str, str]:
        said = message(reply.blocks + reply.context)
        if reply.blocks and event in (BEFORE, SUBAGENT_START, ""):
            return json_answer(
                {"permission": "deny", "agent_message": said, "user_message": said}, refusal=said
            )
        if reply.blocks and event == PROMPT:
            return json_answer({"continue": False, "user_message": said}, refusal=said)
        if reply.blocks and event in (STOP, SUBAGENT_STOP):
            return json_answer({"followup_message": f"{STOP_FEEDBACK}\n{said}"})
        goes_on = ALLOW if event in (BEFORE, SUBAGENT_START) else {}
        return json_answer({**goes_on, "additional_context": said, "user_message": message(reply.notices)})


HOST = Cursor()
