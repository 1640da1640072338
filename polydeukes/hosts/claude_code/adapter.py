"""Register our hooks with Claude Code."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from polydeukes.hosts import without_pdks
from polydeukes.hosts.base import PROJECT_VARIABLE
from polydeukes.hosts.base_adapter import TOOL_TIMEOUT, Adapter, HookSwitch
from polydeukes.hosts.claude_code import HOST, LOCAL_SETTINGS, SETTINGS
from polydeukes.hosts.event import CONFIG_CHANGE, FAILED

READERS = "Read Grep Glob LSP WebFetch WebSearch ToolSearch Agent AskUserQuestion ExitPlanMode"


class ClaudeCodeAdapter(Adapter):
    """The registration with Claude Code."""

    host = HOST
    title = "Claude Code"
    file = SETTINGS
    local_file = LOCAL_SETTINGS
    skills = ".claude/skills"
    events = (*Adapter.events, FAILED, CONFIG_CHANGE)
    root_variables = (PROJECT_VARIABLE,)
    next_steps = (
        'Start Claude Code and accept "Trust this folder?". No hook runs before that.',
        "In a subdirectory it loads only the hooks of the plugin or of `init --user`: `pdks docs plugin`.",
    )
    server_file = ".mcp.json"
    server_settings = {"timeout": TOOL_TIMEOUT * 1000}
    is_a_read = without_pdks.is_a_read(READERS)

    def hook_switch(self, root: Path, settings: Mapping[Path, Any]) -> HookSwitch:
        values = {path: data.get("disableAllHooks") for path, data in settings.items()}
        return HookSwitch('`"disableAllHooks": true`', off=True, values=values)


ADAPTER = ClaudeCodeAdapter()
