"""Read the events of Claude Code, and answer them."""

from __future__ import annotations

import json
import os
import re

from pdks_core.state import load_json, parse_row
from polydeukes.hosts.base import Host, at, text_of
from polydeukes.hosts.event import BEFORE
from polydeukes.hosts.translators import edit, edit_notebook, or_by_path, write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hosts.event import HookEvent, HookReply

SETTINGS, LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"
USER_SETTINGS, LAUNCHER, INSTALLED_PLUGINS = (
    "settings.json",
    "polydeukes-hook.sh",
    "plugins/installed_plugins.json",
)
"""In its home."""
PLUGIN = "polydeukes"


def plugin_switches(settings: dict[str, Any]) -> dict[str, object]:
    """Return whether the settings enable our plugin, for each marketplace that they name."""
    named = settings.get("enabledPlugins")
    switches = named.items() if isinstance(named, dict) else ()
    return {name: is_on for name, is_on in switches if name.partition("@")[0] == PLUGIN}


class ClaudeCode(Host):
    """Claude Code, whose protocol is the base class's."""

    name = "claude-code"
    marker_variables = ("CLAUDECODE",)
    has_prompt = True
    shells = ("Bash", "Monitor")
    foreign_shells = ("PowerShell",)
    editors = {
        "Write": or_by_path(write),
        "Edit": or_by_path(edit),
        "MultiEdit": or_by_path(edit),
        "NotebookEdit": or_by_path(edit_notebook),
    }
    readers = {"Read": ("file_path",), "Grep": ("path",), "NotebookRead": ("notebook_path",)}
    harmless_tools = (
        *("read", "grep", "glob", "ls", "lsp", "webfetch", "todowrite", "skill", "slashcommand"),
        *("task", "agent", "workflow", "exitplanmode", "enterworktree", "reportfindings"),
        *("senduserfile", "artifact"),
    )
    protected_files = (SETTINGS,)
    self_written_files = (LOCAL_SETTINGS,)
    home_folder = ".claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    protected_in_home = (USER_SETTINGS, LAUNCHER, INSTALLED_PLUGINS, f"plugins/cache/{PLUGIN}")
    journal_folders = ("projects",)
    human_mark = b'"human"'

    def answer(self, event: str, reply: HookReply) -> tuple[int, str, str]:
        """Give a refusal as JSON too. With stderr alone, Claude Code quotes our whole command before it."""
        code, out, err = super().answer(event, reply)
        if code and event == BEFORE and "CLAUDE_CODE_ENTRYPOINT" in os.environ:
            denial = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": err}
            out = json.dumps({"hookSpecificOutput": denial}) + "\n"
        return code, out, err

    def exit_code(self, event: HookEvent) -> int | None:
        """Take a missing code for 0 in its own shells, since a failure has an event of its own."""
        code = super().exit_code(event)
        return 0 if code is None and event.tool in ("Bash", "PowerShell") else code

    def mcp_name(self, tool: str) -> str:
        """Leave out the name of the plugin that brought the server."""
        return re.sub("^mcp__plugin_[^_]+_(?!_)", "mcp__", super().mcp_name(tool))

    def starts_a_subagent(self, tool: str) -> bool:
        return tool in ("Agent", "Task")

    def hook_switches(self, settings: bytes) -> object:
        data = parse_row(settings)
        return [
            *(data.get(key) or None for key in ("disableAllHooks", "hooks", "env")),
            plugin_switches(data),
        ]

    def switches_hooks_off(self, path: str, root: str) -> bool:
        # Claude Code reloads its settings within seconds, maybe before the call that changed them ends.
        settings = load_json(path)
        has_lost_ours = path == os.path.join(root, SETTINGS) and f"hook {self.name}" not in str(settings)
        return settings.get("disableAllHooks") is True or has_lost_ours

    def typed_text(self, row: dict[str, Any]) -> str | None:
        if row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary"):
            return None
        if row.get("type") == "user" and at(row, "origin", "kind") == "human":
            return text_of(at(row, "message", "content"))
        is_queued = row.get("type") == "attachment" and at(row, "attachment", "type") == "queued_command"
        if is_queued and at(row, "attachment", "origin", "kind") == "human":
            return text_of(at(row, "attachment", "prompt"))
        return None


HOST = ClaudeCode()
