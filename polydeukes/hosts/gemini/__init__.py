"""Describe Gemini CLI. Its payloads are read by `protocol`, which only its own calls load."""

from __future__ import annotations

import os

from polydeukes.hosts.base import STOP_FEEDBACK, Host, json_answer, message
from polydeukes.hosts.event import BEFORE, PROMPT, STOP, PayloadError
from polydeukes.hosts.translators import edit, or_by_path, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hosts.event import HookEvent, HookReply
    from polydeukes.hosts.translators import Files

SETTINGS = ".gemini/settings.json"


def _replace(args: dict[str, Any], files: Files) -> None:
    path = args.get("file_path")
    if (
        isinstance(path, str)
        and not os.path.isabs(path)
        and args.get("old_string")
        and files.text(path) is None
    ):
        # Gemini CLI would search the project, and edit a file whose path only ends like this.
        raise PayloadError(f"There is no file {path}.", "Give its path from the project's root.")
    or_by_path(edit)({**args, "replace_all": args.get("allow_multiple")}, files)


class Gemini(Host):
    """Gemini CLI, which has its own names for events, and no events for subagents."""

    name = "gemini"
    marker_variables = ("GEMINI_CLI",)
    runs_git_hooks = False
    advises_before_a_tool = False
    has_prompt = True
    shells = ("run_shell_command",)
    editors = {"write_file": or_by_path(write), "replace": _replace}
    readers = {"read_file": ("file_path",), "read_many_files": ("include",), "grep_search": ("dir_path",)}
    harmless_tools = ("listdirectory", "invokeagent")
    protected_files = (SETTINGS,)
    home_folder = ".gemini"
    protected_in_home = ("settings.json", "trustedFolders.json")

    def home(self) -> str:
        return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), self.home_folder)

    def starts_a_subagent(self, tool: str) -> bool:
        return tool == "invoke_agent"

    def read(self, payload: dict[str, Any]) -> HookEvent:
        from polydeukes.hosts.gemini.protocol import event_of

        return event_of(payload)

    def can_ask(self, event: HookEvent) -> bool:
        from polydeukes.hosts.gemini.protocol import is_interactive

        return super().can_ask(event) and is_interactive()

    def answer(self, event: str, reply: HookReply) -> tuple[int, str, str]:
        """Give a block after a call as advice, since it would hide the result."""
        said = message(reply.blocks + reply.context)
        if reply.blocks and event in (BEFORE, PROMPT, STOP, ""):
            reason = f"{STOP_FEEDBACK}\n{said}" if event == STOP else said
            return json_answer({"decision": "deny", "reason": reason}, refusal=said)
        if reply.asks:
            return json_answer({"decision": "ask", "systemMessage": message(reply.asks + reply.notices)})
        if event == STOP:
            return json_answer({"systemMessage": message(reply.notices + reply.context)})
        advice = {"additionalContext": said} if said else ""
        return json_answer({"hookSpecificOutput": advice, "systemMessage": message(reply.notices)})


HOST = Gemini()
