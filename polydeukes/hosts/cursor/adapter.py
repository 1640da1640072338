"""Register our hooks with Cursor."""

from collections.abc import Mapping
from pathlib import Path

from polydeukes.hosts import without_pdks
from polydeukes.hosts.base_adapter import HOOK_TIMEOUT, SHARED_SKILLS, Adapter
from polydeukes.hosts.cursor import ALLOW, HOOKS_FILE, HOST, ROOT_VARIABLE
from polydeukes.hosts.event import BEFORE, DOCTOR_SESSION, FAILED, PROMPT
from polydeukes.json_text import without_comments


class CursorAdapter(Adapter):
    """The registration with Cursor, as its documentation describes it."""

    host = HOST
    title = "Cursor"
    file = HOOKS_FILE
    skills = SHARED_SKILLS
    events = (*Adapter.events, FAILED)
    event_names = {it: it[0].lower() + it[1:] for it in events} | {PROMPT: "beforeSubmitPrompt"}
    groups_handlers = False
    required_settings = {"version": 1}
    root_variables = (ROOT_VARIABLE,)
    next_steps = ("Open the project's root in Cursor, and trust the workspace. No hook runs before that.",)
    server_file = ".cursor/mcp.json"
    # It does not say where it starts a server, but fills in this variable.
    server_settings = {
        "args": ["-c", 'cd "$0" && PATH="$PATH:$0/.venv/bin" exec pdks mcp', "${workspaceFolder}"]
    }
    is_a_read = without_pdks.is_a_read("Read Grep Task", through_shell=False)
    refuses_in_json = True
    allowance = ALLOW
    shows_system_messages = False
    uses_login_shell = True

    def denial(self, reason: str) -> dict[str, str]:
        return {"permission": "deny", "agent_message": reason, "user_message": reason}

    def handler(self, event: str, source: str = "") -> dict[str, object]:
        closed = {"failClosed": True} if event == BEFORE else {}
        return {"command": self.command(event, source), "timeout": HOOK_TIMEOUT, **closed}

    def strict_json(self, text: str) -> str:
        return without_comments(text)

    def tool_payload(self, root: Path, tool: str, arguments: Mapping[str, str]) -> dict[str, object]:
        place = {"conversation_id": DOCTOR_SESSION, "workspace_roots": [str(root)]}
        return super().tool_payload(root, tool, arguments) | place


ADAPTER = CursorAdapter()
