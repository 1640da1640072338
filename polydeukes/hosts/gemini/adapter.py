"""Register our hooks with Gemini CLI."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from polydeukes.diagnosis import Diagnosis
from polydeukes.hosts import without_pdks
from polydeukes.hosts.base import at
from polydeukes.hosts.base_adapter import HOOK_TIMEOUT, SHARED_SKILLS, TOOL_TIMEOUT, Adapter, HookSwitch
from polydeukes.hosts.event import AFTER, BEFORE, PROMPT, START, STOP
from polydeukes.hosts.folder_trust import diagnose_trust, is_within, stored_settings
from polydeukes.hosts.gemini import HOST, SETTINGS
from polydeukes.hosts.gemini.protocol import EVENT_NAMES
from polydeukes.json_text import without_comments

_HOOK_NAME = "polydeukes"
_READERS = (
    "read_file read_many_files list_directory grep_search glob google_web_search web_fetch "
    "ask_user update_topic invoke_agent complete_task"
)


class GeminiAdapter(Adapter):
    """The registration with Gemini CLI."""

    host = HOST
    title = "Gemini CLI"
    file = server_file = SETTINGS
    skills = SHARED_SKILLS
    events = (BEFORE, AFTER, START, PROMPT, STOP)
    event_names = EVENT_NAMES
    other_hook_keys = ("enabled", "disabled", "notifications")
    next_steps = (
        "Start Gemini CLI and trust the folder. No hook runs before that.",
        "Always start it in the project's root: in a subdirectory it does not load these hooks.",
    )
    server_settings = {"timeout": TOOL_TIMEOUT * 1000}
    is_a_read = without_pdks.is_a_read(_READERS, through_shell=False)
    refuses_in_json = True

    @property
    def set_path(self) -> str:
        # Gemini CLI would paste the value of a plain `$PATH` into the command, unquoted.
        return 'PATH="${PATH-}:${PWD-}/.venv/bin"'

    def handler(self, event: str, source: str = "") -> dict[str, object]:
        command = self.command(event, source)
        return {"name": _HOOK_NAME, "type": "command", "command": command, "timeout": HOOK_TIMEOUT * 1000}

    def strict_json(self, text: str) -> str:
        return without_comments(text)

    def hook_switch(self, root: Path, settings: Mapping[Path, Any]) -> HookSwitch:
        # The lists of all files add up.
        lists = {path: at(data, "hooksConfig", "disabled") for path, data in settings.items()}
        if named := {path: True for path, it in lists.items() if isinstance(it, list) and _HOOK_NAME in it}:
            return HookSwitch(f"`{_HOOK_NAME}` under `hooksConfig.disabled`", off=True, values=named)
        values = {path: at(data, "hooksConfig", "enabled") for path, data in settings.items()}
        return HookSwitch('`"enabled": false` under `hooksConfig`', off=False, values=values)

    def check_approval(self, root: Path, expected: int) -> Diagnosis | None:
        if at(stored_settings(self.home() / "settings.json"), "security", "folderTrust", "enabled") is False:
            return None
        path = self.home() / "trustedFolders.json"
        rules = sorted(stored_settings(path).items(), key=lambda rule: -len(rule[0]))
        levels = (
            level
            for folder, level in rules
            if is_within(root, os.path.dirname(folder) if level == "TRUST_PARENT" else folder)
        )
        return diagnose_trust(self, path, is_trusted=next(levels, "") in ("TRUST_FOLDER", "TRUST_PARENT"))


ADAPTER = GeminiAdapter()
