"""Read the events of Codex, and answer them."""

from __future__ import annotations

from itertools import islice

from pdks_core.state import lines_backwards, parse_row
from polydeukes.hosts.base import EXIT_CODE, Host, at, text_of
from polydeukes.hosts.translators import apply_patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hosts.event import HookEvent

_ROWS_SEARCHED = 200
_OWN_APPS = ("codex_vscode", "codex-tui", "codex_cli_rs", "Codex ")


class Codex(Host):
    """Codex, which sends Claude Code's payloads and edits files with patches."""

    name = "codex"
    marker_variables = ("CODEX_THREAD_ID",)
    limits = {EXIT_CODE: "codex --ephemeral: the exit code is only in the journal"}
    shells = ("Bash", "shell", "exec_command", "local_shell")
    editors = {"apply_patch": apply_patch}
    harmless_tools = ("spawnagent", "collaborationspawnagent")
    default_subagent = "default"
    waits_for_subagents = False
    protected_files = (".codex/hooks.json", ".codex/config.toml")
    home_folder = ".codex"
    home_variable = "CODEX_HOME"
    protected_in_home = ("config.toml", "hooks.json")
    journal_folders = ("sessions", "archived_sessions")
    human_mark = b'"UserMessage"'

    def exit_code(self, event: HookEvent) -> int | None:
        """Read the exit code from the journal, since the payload has none."""
        for line in islice(lines_backwards(event.journal), _ROWS_SEARCHED if event.call_id else 0):
            item = item_of(parse_row(line)) if event.call_id.encode() in line else {}
            if (item.get("type"), item.get("id")) == ("CommandExecution", event.call_id):
                return item["exit_code"] if type(item.get("exit_code")) is int else None
        return None

    def starts_a_subagent(self, tool: str) -> bool:
        return tool.endswith("spawn_agent")

    def has_a_person(self, first_row: dict[str, Any]) -> bool:
        """Go by the header, since the prompts of `codex exec` and of a subagent look typed."""
        header = first_row.get("payload") if first_row.get("type") == "session_meta" else None
        if at(header, "source") != "vscode":
            return bool(at(header, "source") == "cli")
        # Every client of the app server has this source, a program that drives Codex too.
        is_own_app = str(at(header, "originator") or _OWN_APPS[0]).startswith(_OWN_APPS)
        return is_own_app and at(header, "thread_source") in (None, "user")

    def typed_text(self, row: dict[str, Any]) -> str | None:
        item = item_of(row)
        return text_of(item.get("content")) if item.get("type") == "UserMessage" else None


def item_of(row: dict[str, Any]) -> dict[str, Any]:
    item = at(row, "payload", "item")
    is_completed = (row.get("type"), at(row, "payload", "type")) == ("event_msg", "item_completed")
    return item if is_completed and isinstance(item, dict) else {}


HOST = Codex()
