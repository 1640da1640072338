"""Read and answer the events of Copilot CLI, which also runs the hooks registered for Claude Code."""

from __future__ import annotations

import os
import re

from polydeukes.hosts.base import (
    STOP_FEEDBACK,
    Host,
    at,
    has_text,
    json_answer,
    message,
    with_stop_feedback_renamed,
)
from polydeukes.hosts.event import BEFORE, PROMPT, STOP, SUBAGENT_START, SUBAGENT_STOP, HookEvent
from polydeukes.hosts.translators import edit, or_by_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from polydeukes.hosts.event import HookReply

HOOKS_FILE = ".github/hooks/polydeukes.json"
SETTINGS_FILES = (".github/copilot/settings.local.json", ".github/copilot/settings.json")
ROOT_VARIABLE = "COPILOT_PROJECT_DIR"
_EXIT = r"with exit code (\d{1,5})>\s*\Z"


class Copilot(Host):
    """Copilot CLI, which has payloads and answers of its own."""

    name = "copilot"
    marker_variables = ("COPILOT_CLI",)
    has_prompt = True
    shells = ("bash",)
    editors = {"edit": or_by_path(edit)}
    foreign_shells = ("powershell",)
    readers = {"Read": ("path",), "view": ("path",), "Grep": ("paths",), "rg": ("paths",)}
    protected_files = (".github/hooks", *SETTINGS_FILES)
    home_folder = ".copilot"
    home_variable = "COPILOT_HOME"
    protected_in_home = ("config.json", "settings.json", "hooks")

    def has_sent(self, payload: dict[str, Any], registered_for: str, environment: Mapping[str, str]) -> bool:
        if registered_for != "claude-code" or "timestamp" not in payload:
            return False
        return "transcript_path" not in payload or "stop_reason" in payload or "COPILOT_CLI" in environment

    def has_own_hook(self, payload: dict[str, Any]) -> bool:
        root = os.environ.get(ROOT_VARIABLE) or os.getcwd()
        return has_text(os.path.join(root, HOOKS_FILE), f"hook {self.name}")

    def read(self, payload: dict[str, Any]) -> HookEvent:
        # It does not name this one event.
        named = {"hook_event_name": SUBAGENT_START} if "agentName" in payload else {}
        event = HookEvent({**named, **payload, "tool_response": _response(payload)})
        # A subagent has a session id of its own, and a Stop of its own ahead of its SubagentStop.
        event.session = event.text("parent_agent_id") or event.session
        if "-" in event.tool and "__" not in event.tool:
            event.tool = _mcp_name(event.tool)
        if event.name == STOP and event.agent_id:
            event.name = "SubagentTurnEnd"
        return with_stop_feedback_renamed(event)

    def mcp_name(self, tool: str) -> str:
        """Run the parts together, since where they were split is only a guess."""
        return (
            f"mcp__{tool.removeprefix('mcp__').replace('__', '-')}"
            if tool.count("-")
            else super().mcp_name(tool)
        )

    def answer(self, event: str, reply: HookReply) -> tuple[int, str, str]:
        """Put the notices on a line of progress, which is all that it shows to the person."""
        code, out, err = _verdict(event, reply)
        # VS Code loads the same file, and takes one object only.
        if reply.notices and "COPILOT_CLI" in os.environ:
            out = json_answer(progress(message(reply.notices)))[1] + out
        return code, out, err


def progress(text: str) -> dict[str, str]:
    return {"type": "progress", "message": text}


def _verdict(event: str, reply: HookReply) -> tuple[int, str, str]:
    """Answer in JSON, since its model never sees stderr. A block after a call would hide the result."""
    said = message(reply.blocks + reply.context)
    if reply.blocks and event in (BEFORE, ""):
        return json_answer({"permissionDecision": "deny", "permissionDecisionReason": said}, refusal=said)
    if reply.blocks and event in (STOP, SUBAGENT_STOP, PROMPT):
        reason = said if event == PROMPT else f"{STOP_FEEDBACK}\n{said}"
        return json_answer({"decision": "block", "reason": reason}, refusal=said)
    asked = {"permissionDecision": "ask", "permissionDecisionReason": message(reply.asks)}
    told = {"additionalContext": said, "systemMessage": message(reply.notices)}
    return json_answer(asked | told if reply.asks else told)


def _mcp_name(name: str) -> str:
    """Split `SERVER-TOOL`. Either may hold a dash, but a tool with an underscore seldom does."""
    server, _, tool = name.rpartition("-")
    if "_" not in tool:
        server, _, tool = name.partition("-")
    return f"mcp__{server}__{tool}"


def _response(payload: dict[str, Any]) -> dict[str, Any]:
    """Return a tool's result with its exit code.

    A command that failed is a "success" too. Only the end of its text tells.
    """
    text = at(payload, "tool_result", "text_result_for_llm")
    if not isinstance(text, str):
        return {}
    ending = re.search(_EXIT, text[-100:])
    return {"stdout": text, "exit_code": int(ending[1]) if ending else None}


HOST = Copilot()
