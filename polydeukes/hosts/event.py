"""Define a host's event and our reply. Names and keys are Claude Code's, and other hosts' are translated."""

from __future__ import annotations

import os

from pdks_core.errors import PdksError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BEFORE, AFTER, FAILED = "PreToolUse", "PostToolUse", "PostToolUseFailure"
START, PROMPT, STOP = "SessionStart", "UserPromptSubmit", "Stop"
SUBAGENT_START, SUBAGENT_STOP, CONFIG_CHANGE = "SubagentStart", "SubagentStop", "ConfigChange"
SCOPE_VARIABLE = "PDKS_SCOPE"
"""Set by the plugin's launcher. It is no flag, which an older pdks would refuse."""
DOCTOR_SESSION = "pdks-doctor"
COMMAND_KEYS = ("command", "cmd", "commands", "command_line", "commandLine")
_FOLDER_KEYS = ("cwd", "workdir", "working_directory", "workingDirectory")


class PayloadError(PdksError):
    """The host sent something that cannot be judged."""


class HookEvent:
    """One event, read from a payload with Claude Code's keys."""

    def __init__(self, payload: dict[str, Any]) -> None:
        self.payload = payload
        self.name = self.text("hook_event_name")
        if not self.name:
            raise PayloadError("The host's payload names no event.", "Run `pdks doctor`.")
        self.session = self.text("session_id")
        self.cwd = self.text("cwd")
        self.journal = self.text("transcript_path")
        self.agent_type = self.text("agent_type")
        self.agent_id = self.text("agent_id")
        self.tool = self.text("tool_name")
        self.call_id = self.text("tool_use_id")
        self.scope = ""
        """`plugin` or `user`, if it came through a registration that serves every project."""
        self.args: Any = payload.get("tool_input")
        if isinstance(self.args, dict) and not self.args.keys().isdisjoint(COMMAND_KEYS):
            folder = next(filter(None, map(self.args.get, _FOLDER_KEYS)), None)
            self.cwd = os.path.join(self.cwd, folder) if isinstance(folder, str) else self.cwd

    @property
    def has_failed(self) -> bool:
        return self.name == FAILED

    @property
    def is_stop(self) -> bool:
        return self.name in (STOP, SUBAGENT_STOP)

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""


class HookReply:
    """What we answer: reasons to block or to ask, text for the agent, and notices for the person."""

    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.asks: list[str] = []
        """Reasons to hand this step to the person. A block outweighs them."""
        self.context: list[str] = []
        """For the agent."""
        self.notices: list[str] = []
        """For the person."""
