"""Describe OpenCode. It has no hooks: `plugin.js` turns its events into Claude Code's protocol."""

import os

from polydeukes.hosts.base import Host
from polydeukes.hosts.translators import apply_patch, edit, or_by_path, write

# It loads plugins from both folders, and those that a config lists.
_LOADS_PLUGINS = ("plugins", "plugin", "opencode.json", "opencode.jsonc")


class OpenCode(Host):
    """OpenCode, whose plugins cannot prompt the person."""

    name = "opencode"
    marker_variables = ("OPENCODE",)
    shells = ("bash",)
    editors = {"write": or_by_path(write), "edit": or_by_path(edit), "apply_patch": apply_patch}
    readers = {"read": ("filePath",), "grep": ("path",)}
    default_subagent = "general"
    protected_files = (*(f".opencode/{name}" for name in _LOADS_PLUGINS), *_LOADS_PLUGINS[2:])
    home_folder = "opencode"
    protected_in_home = (*_LOADS_PLUGINS, "config.json")

    def home(self) -> str:
        configs = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(configs, self.home_folder)

    def starts_a_subagent(self, tool: str) -> bool:
        return tool == "task"


HOST = OpenCode()
