"""Register our hooks with OpenCode, as a plugin."""

import json
from pathlib import Path

from polydeukes.hosts import without_pdks
from polydeukes.hosts.base import STOP_FEEDBACK
from polydeukes.hosts.base_adapter import HOOK_TIMEOUT, SHARED_SKILLS, TOOL_TIMEOUT, PluginAdapter
from polydeukes.hosts.event import FAILED
from polydeukes.hosts.opencode import HOST
from polydeukes.json_text import without_comments, without_trailing_commas


class OpenCodeAdapter(PluginAdapter):
    """The registration with OpenCode."""

    host = HOST
    title = "OpenCode"
    file = ".opencode/plugins/polydeukes.js"
    skills = SHARED_SKILLS
    events = (*PluginAdapter.events, FAILED)
    next_steps = ("Start OpenCode anew, and without --pure, which loads no plugin.",)
    # OpenCode merges this with the project's other configs.
    server_file = ".opencode/opencode.json"
    server_key = "mcp"
    server_file_settings = {"$schema": "https://opencode.ai/config.json"}
    is_a_read = without_pdks.is_a_read(
        "read grep glob lsp webfetch websearch question task", through_shell=False
    )

    def plugin(self, source: str = "") -> str:
        commands = {event: self.command(event, source) for event in self.events}
        settings = {"seconds": HOOK_TIMEOUT, "stopFeedback": STOP_FEEDBACK, "commands": commands}
        template = Path(__file__).with_name("plugin.js").read_text("utf-8")
        return template.replace("FILLED_IN_BY_INIT", json.dumps(settings, indent=2))

    def server(self) -> dict[str, object]:
        command = ["sh", "-c", f"{self.set_path} exec pdks mcp"]
        return {"type": "local", "command": command, "timeout": TOOL_TIMEOUT * 1000}

    def strict_json(self, text: str) -> str:
        return without_trailing_commas(without_comments(text))

    def writing_call(self, path: Path, text: str) -> tuple[str, dict[str, str]]:
        return "write", {"filePath": str(path), "content": text}


ADAPTER = OpenCodeAdapter()
