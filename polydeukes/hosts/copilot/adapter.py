"""Register our hooks with GitHub Copilot CLI."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from polydeukes.diagnosis import Diagnosis
from polydeukes.hosts import without_pdks
from polydeukes.hosts.base_adapter import HOOK_TIMEOUT, SHARED_SKILLS, TOOL_TIMEOUT, Adapter, HookSwitch
from polydeukes.hosts.claude_code import LOCAL_SETTINGS, SETTINGS
from polydeukes.hosts.copilot import HOOKS_FILE, HOST, ROOT_VARIABLE, SETTINGS_FILES, progress
from polydeukes.hosts.event import FAILED
from polydeukes.hosts.folder_trust import diagnose_trust, is_within, stored_settings


class CopilotAdapter(Adapter):
    """The registration with Copilot CLI. Given Claude Code's names for events, it sends that one's keys."""

    host = HOST
    title = "Copilot CLI"
    file = HOOKS_FILE
    skills = SHARED_SKILLS
    events = (*Adapter.events, FAILED)
    groups_handlers = False
    required_settings = {"version": 1}
    root_variables = (ROOT_VARIABLE,)
    next_steps = (
        "Start Copilot CLI in the project's root, and have it remember that you trust the folder.",
        "Until then `copilot -p` skips the hooks without a word, unless you add --trust-folder.",
    )
    # It ignores its own `.github/mcp.json` as soon as there is this one.
    server_file = ".mcp.json"
    # It starts a server in the agent's folder and names no root. Claude Code may start this entry too.
    server_settings = {
        "args": ["-c", 'PATH="$PATH:$(git rev-parse --show-toplevel)/.venv/bin" exec pdks mcp'],
        "timeout": TOOL_TIMEOUT * 1000,
    }
    is_a_read = without_pdks.is_a_read("Read Grep Glob WebFetch WebSearch Agent AskUserQuestion")
    refuses_in_json = True

    def denial(self, reason: str) -> dict[str, str]:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def notice(self, text: str) -> dict[str, str]:
        return progress(text)

    def handler(self, event: str, source: str = "") -> dict[str, object]:
        return {"type": "command", "command": self.command(event, source), "timeoutSec": HOOK_TIMEOUT}

    def writing_call(self, path: Path, text: str) -> tuple[str, dict[str, str]]:
        return "Write", {"path": str(path), "file_text": text}

    def hook_switch(self, root: Path, settings: Mapping[Path, Any]) -> HookSwitch:
        # It obeys the switch in Claude Code's files too.
        names = (self.file, *SETTINGS_FILES, LOCAL_SETTINGS, SETTINGS)
        files = [*(root / name for name in names), self.home() / "settings.json"]
        values = {path: stored_settings(path).get("disableAllHooks") for path in files}
        return HookSwitch('`"disableAllHooks": true`', off=True, values=values)

    def check_approval(self, root: Path, expected: int) -> Diagnosis:
        path = self.home() / "config.json"
        folders = stored_settings(path).get("trustedFolders")
        is_trusted = isinstance(folders, list) and any(is_within(root, folder) for folder in folders)
        return diagnose_trust(self, path, is_trusted=is_trusted)


ADAPTER = CopilotAdapter()
