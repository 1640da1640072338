"""Each host's files, and the hook entries that we put in them."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.sections import nearest
from polydeukes.setup.adapters import without_pdks

GATE = "PreToolUse"
_TIMEOUT = 900
_EVERY_HOSTS_EVENTS = (
    *(GATE, "PostToolUse", "SessionStart", "UserPromptSubmit"),
    *("SubagentStart", "SubagentStop", "Stop"),
)
_READERS_OF_CLAUDE = "Read Grep Glob LSP WebFetch WebSearch ToolSearch Agent AskUserQuestion ExitPlanMode"
_TOOL_TIMEOUT = 3600
# Codex gives a server next to none of its environment. Without these, verify would ask less than in a shell.
_FOR_VERIFY = (
    *("PDKS_MODEL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    *("VIRTUAL_ENV", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "POLYDEUKES_TELEMETRY_PATH"),
)


@dataclass(frozen=True)
class Adapter:
    name: str
    title: str
    file: str
    skills: str
    events: tuple[str, ...]
    root: str
    """The project's root, as the hook's shell can name it."""
    home_variable: str
    next_steps: tuple[str, ...]
    server_file: str
    server_settings: Mapping[str, object] = field(hash=False)
    """Of our MCP server. They go over the usual command."""
    is_a_read: str
    """A shell test of a call's payload, for when pdks is missing."""
    find_root: str = ""
    refuses_in_json: bool = False
    shows_system_messages: bool = True
    knows_on_failure: bool = True
    uses_login_shell: bool = False
    only_keys: tuple[str, ...] = ()
    reads_bom: bool = True
    local_file: str | None = None

    @property
    def init_command(self) -> str:
        return f"`pdks adapter {self.name} init`"

    def command(self, event: str, source: str = "") -> str:
        """Return the line to register. `source` is where it tells a person to get a missing pdks.

        Codex approves the exact text, so any change here makes every user approve it again.
        """
        if event == GATE:
            on_failure = without_pdks.pass_reads(self.is_a_read, source, in_json=self.refuses_in_json)
        elif event == "SessionStart":
            on_failure = without_pdks.tell_the_person(source, in_json=self.shows_system_messages)
        else:
            on_failure = without_pdks.PASS_IF_MISSING
        return self._line(f" || {on_failure}")

    def earlier_command(self, event: str) -> str:
        """Return the line that release 0.1 registered, which still works, but blocks reads without pdks."""
        reason = "If pdks is missing or crashed, ask the user to reinstall it"
        denial = f"""echo '{{"decision": "deny", "reason": "{reason}"}}'"""
        refusal = denial if self.refuses_in_json else f'echo "{reason}" >&2'
        return self._line(f" || {{ [ $? = 2 ] || {refusal}; exit 2; }}" if event == GATE else "")

    def handler(self, event: str, source: str = "") -> dict[str, object]:
        closed = {"onFailure": "block"} if event == GATE and self.knows_on_failure else {}
        return {"type": "command", "command": self.command(event, source), "timeout": _TIMEOUT, **closed}

    def server(self) -> dict[str, object]:
        return {"command": "sh", "args": ["-c", f"{self._set_path} exec pdks mcp"], **self.server_settings}

    def _line(self, ending: str) -> str:
        script = f"{self._set_path} pdks hook {self.name}{ending}"
        return f"sh -c {shlex.quote(script)}" if self.uses_login_shell else script

    @property
    def _set_path(self) -> str:
        return f'{self.find_root}PATH="$PATH:{self.root}/.venv/bin"'

    def home(self) -> Path:
        return Path(os.environ.get(self.home_variable) or Path.home() / Path(self.file).parts[0])

    def settings_files(self, root: Path) -> list[Path]:
        """Every file that the host takes hooks from, strongest first."""
        local = [root / self.local_file] if self.local_file else []
        return [*local, root / self.file, self.home().joinpath(*Path(self.file).parts[1:])]


CLAUDE_CODE = Adapter(
    name="claude-code",
    title="Claude Code",
    file=".claude/settings.json",
    local_file=".claude/settings.local.json",
    skills=".claude/skills",
    events=(*_EVERY_HOSTS_EVENTS, "PostToolUseFailure", "ConfigChange"),
    root="$CLAUDE_PROJECT_DIR",
    home_variable="CLAUDE_CONFIG_DIR",
    next_steps=(
        'Start Claude Code and accept "Trust this folder?". No hook runs before that.',
        "Always start it in the project's root: in a subdirectory it does not load these hooks.",
    ),
    server_file=".mcp.json",
    server_settings={"timeout": _TOOL_TIMEOUT * 1000},
    is_a_read=without_pdks.is_a_read(_READERS_OF_CLAUDE),
)
CODEX = Adapter(
    name="codex",
    title="Codex",
    file=".codex/hooks.json",
    skills=".agents/skills",
    events=_EVERY_HOSTS_EVENTS,
    root="$d",
    # Codex names no project to a hook, and runs it in the folder where the session began.
    find_root='d=$PWD; until [ -z "$d" ] || [ -f "$d/.codex/hooks.json" ]; do d=${d%/*}; done; ',
    home_variable="CODEX_HOME",
    next_steps=(
        'Start Codex, trust the project, and approve the hooks under "Hooks need review" or with /hooks.',
        "Each person does so once. Until then Codex skips the hooks without a word.",
    ),
    server_file=".codex/config.toml",
    server_settings={
        "startup_timeout_sec": 30,
        "tool_timeout_sec": _TOOL_TIMEOUT,
        "env_vars": [*_FOR_VERIFY],
    },
    is_a_read=without_pdks.is_a_read(),
    uses_login_shell=True,
    only_keys=("hooks", "description"),
    reads_bom=False,
)
GROK = Adapter(
    name="grok",
    title="Grok",
    file=".grok/hooks/polydeukes.json",
    skills=".grok/skills",
    events=(*_EVERY_HOSTS_EVENTS, "PostToolUseFailure"),
    root="$GROK_WORKSPACE_ROOT",
    home_variable="GROK_HOME",
    next_steps=("Start Grok and run /hooks-trust. Until then it skips the hooks without a word.",),
    server_file=".grok/config.toml",
    # Grok expands variables in the command itself, and is not known to name the project to a server.
    server_settings={"command": "pdks", "args": ["mcp"], "tool_timeout_sec": _TOOL_TIMEOUT},
    is_a_read=without_pdks.is_a_read("read_file grep list_dir", key="toolName", through_shell=False),
    # Of stderr Grok shows only the first line, which would be the shell's.
    refuses_in_json=True,
    shows_system_messages=False,
    knows_on_failure=False,
)
ADAPTERS = {adapter.name: adapter for adapter in (CLAUDE_CODE, CODEX, GROK)}


def adapter_for(name: str) -> Adapter:
    if name not in ADAPTERS:
        raise PdksError(f"There is no adapter for `{name}`.", nearest(name, list(ADAPTERS), "hosts"))
    return ADAPTERS[name]
