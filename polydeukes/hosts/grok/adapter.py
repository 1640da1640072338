"""Register our hooks with Grok."""

from collections.abc import Mapping
from pathlib import Path

from polydeukes.hosts import without_pdks
from polydeukes.hosts.base import PROJECT_VARIABLE
from polydeukes.hosts.base_adapter import TOOL_TIMEOUT, Adapter
from polydeukes.hosts.event import DOCTOR_SESSION, FAILED
from polydeukes.hosts.grok import HOOKS_FILE, HOST


class GrokAdapter(Adapter):
    """The registration with Grok."""

    host = HOST
    title = "Grok"
    file = HOOKS_FILE
    skills = ".grok/skills"
    events = (*Adapter.events, FAILED)
    root_variables = ("GROK_WORKSPACE_ROOT", PROJECT_VARIABLE)
    next_steps = ("Start Grok and run /hooks-trust. Until then it skips the hooks without a word.",)
    server_file = ".grok/config.toml"
    # Grok expands variables in the command itself, and is not known to name the project to a server.
    server_settings = {"command": "pdks", "args": ["mcp"], "tool_timeout_sec": TOOL_TIMEOUT}
    is_a_read = without_pdks.is_a_read("read_file grep list_dir", key="toolName", through_shell=False)
    # Of stderr Grok shows only the first line, which would be the shell's.
    refuses_in_json = True
    shows_system_messages = False
    knows_on_failure = False

    def tool_payload(self, root: Path, tool: str, arguments: Mapping[str, str]) -> dict[str, object]:
        call = {"toolName": tool, "toolInput": arguments, "toolUseId": DOCTOR_SESSION}
        place = {"cwd": str(root), "workspaceRoot": str(root)}
        return {"hookEventName": "pre_tool_use", "sessionId": DOCTOR_SESSION, **place, **call}


ADAPTER = GrokAdapter()
