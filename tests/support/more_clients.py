"""Copilot CLI, Gemini CLI and OpenCode as a `Client`: how each starts, and how its model calls tools."""

import json
import platform

from support.clients import MODEL_URL, OWN_INSTALL, Client
from support.clients_model import SUBTASK

_ARCHITECTURE = "arm64" if platform.machine() == "aarch64" else "x64"


class _ClientWithFileTools(Client):
    def shell(self, command):
        return self.call("bash", {"command": command, "description": "Run it"})

    def place(self, path):
        return str(self.repo.root / path)

    def save(self, name, settings):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(json.dumps(settings))


class CopilotClient(_ClientWithFileTools):
    program = OWN_INSTALL / "copilot"
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{MODEL_URL}/v1",
        "COPILOT_MODEL": "scripted",
    }

    def prepare(self):
        self.save(".copilot/config.json", {"trustedFolders": [str(self.repo.root)]})

    def command(self, bypass_approval):
        return "copilot --allow-all-tools --allow-all-paths -p"

    def read(self, path):
        return self.call("view", {"path": self.place(path)})

    def write(self, path, text):
        return self.call("create", {"path": self.place(path), "file_text": text})

    def edit(self, path, old_line, new_line):
        return self.call("edit", {"path": self.place(path), "old_str": old_line, "new_str": new_line})

    def use_server(self, tool, arguments):
        return self.call(f"polydeukes-{tool}", arguments)

    def delegate(self, *steps):
        task = {"name": "help", "description": "Help", "prompt": SUBTASK, "agent_type": "general-purpose"}
        return [{**self.call("task", task), "child": steps}]


class GeminiClient(_ClientWithFileTools):
    program = OWN_INSTALL / "gemini"
    variables = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": MODEL_URL,
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }

    def prepare(self):
        security = {"auth": {"selectedType": "gemini-api-key"}}
        self.save(
            ".gemini/settings.json", {"security": security, "privacy": {"usageStatisticsEnabled": False}}
        )
        self.save(".gemini/trustedFolders.json", {str(self.repo.root): "TRUST_FOLDER"})

    def command(self, bypass_approval):
        return "gemini --yolo -m gemini-2.5-pro -p"

    def shell(self, command):
        return self.call("run_shell_command", {"command": command})

    def read(self, path):
        return self.call("read_file", {"file_path": path})

    def write(self, path, text):
        return self.call("write_file", {"file_path": path, "content": text})

    def edit(self, path, old_line, new_line):
        strings = {"old_string": old_line, "new_string": new_line}
        return self.call("replace", {"file_path": path, "instruction": "Edit it", **strings})

    def use_server(self, tool, arguments):
        return self.call(f"mcp_polydeukes_{tool}", arguments)

    def delegate(self, *steps):
        done = self.call("complete_task", {"result": {"response": "Done."}})
        start = self.call("invoke_agent", {"agent_name": "generalist", "prompt": SUBTASK})
        return [{**start, "child": [*steps, done]}]


class OpenCodeClient(_ClientWithFileTools):
    # The link in `.bin` is made by an install script that would run the client outside our namespace.
    program = OWN_INSTALL.parent / f"opencode-linux-{_ARCHITECTURE}/bin/opencode"
    # Otherwise it tries for a minute to fetch the types for plugins.
    variables = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}

    def prepare(self):
        options = {"baseURL": f"{MODEL_URL}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        settings = {"provider": {"scripted": provider}, "model": "scripted/m", "snapshot": False}
        self.save(".config/opencode/opencode.json", {**settings, "permission": "allow"})

    def command(self, bypass_approval):
        return "opencode run"

    def read(self, path):
        return self.call("read", {"filePath": self.place(path)})

    def write(self, path, text):
        return self.call("write", {"filePath": self.place(path), "content": text})

    def edit(self, path, old_line, new_line):
        return self.call("edit", {"filePath": self.place(path), "oldString": old_line, "newString": new_line})

    def use_server(self, tool, arguments):
        return self.call(f"polydeukes_{tool}", arguments)

    def delegate(self, *steps):
        task = {"description": "Help", "prompt": SUBTASK, "subagent_type": "general"}
        return [{**self.call("task", task), "child": steps}]


MORE_CLIENTS = {"copilot": CopilotClient, "gemini": GeminiClient, "opencode": OpenCodeClient}
