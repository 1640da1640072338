"""Register our hooks with Codex."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.text import without_bom
from polydeukes.diagnosis import Diagnosis
from polydeukes.hosts.base_adapter import TOOL_TIMEOUT, Adapter, HookSwitch
from polydeukes.hosts.codex import HOST

# Codex gives a server next to none of its environment. Without these, verify would ask less than in a shell.
_FOR_VERIFY = (
    *("PDKS_MODEL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    *("VIRTUAL_ENV", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "POLYDEUKES_TELEMETRY_PATH"),
)


class CodexAdapter(Adapter):
    """The registration with Codex."""

    host = HOST
    title = "Codex"
    file = ".codex/hooks.json"
    skills = ".agents/skills"
    next_steps = (
        'Start Codex, trust the project, and approve the hooks under "Hooks need review" or with /hooks.',
        "Each person does so once. Until then Codex skips the hooks without a word.",
    )
    server_file = ".codex/config.toml"
    server_settings = {
        "startup_timeout_sec": 30,
        "tool_timeout_sec": TOOL_TIMEOUT,
        "env_vars": [*_FOR_VERIFY],
    }
    uses_login_shell = True
    only_keys = ("hooks", "description")
    reads_bom = False

    def writing_call(self, path: Path, text: str) -> tuple[str, dict[str, str]]:
        return "apply_patch", {"command": f"*** Begin Patch\n*** Add File: {path.name}\n+{text}*** End Patch"}

    def hook_switch(self, root: Path, settings: Mapping[Path, Any]) -> HookSwitch:
        values = {
            path: _hooks_feature(path) for path in (root / self.server_file, self.home() / "config.toml")
        }
        return HookSwitch("`hooks = false` under `features`", off=False, values=values)

    def check_approval(self, root: Path, expected: int) -> Diagnosis:
        from polydeukes.hosts.codex.approval import check_approval

        return check_approval(self, root, expected)


def _hooks_feature(path: Path) -> object:
    try:
        features = tomllib.loads(without_bom(path.read_text("utf-8"))).get("features")
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise PdksError(f"{path} is not valid TOML: {error}.", "Fix it.") from None
    return features.get("hooks") if isinstance(features, dict) else None


ADAPTER = CodexAdapter()
