"""Define the base class of adapters: a host's files, our hook entries in them, and doctor's questions."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from polydeukes.diagnosis import Diagnosis
from polydeukes.hosts import without_pdks
from polydeukes.hosts.base import Host
from polydeukes.hosts.event import (
    AFTER,
    BEFORE,
    DOCTOR_SESSION,
    PROMPT,
    START,
    STOP,
    SUBAGENT_START,
    SUBAGENT_STOP,
)

TOOL_TIMEOUT = 3600
HOOK_TIMEOUT = 900
SHARED_SKILLS = ".agents/skills"


class HookSwitch(NamedTuple):
    """A setting that turns all of a host's hooks off."""

    spelling: str
    off: bool
    values: Mapping[Path, object]
    """By file, strongest first. None where a file does not set it."""


class Adapter:
    """How our hooks are registered with one host. A subclass sets the attributes that have no default."""

    host: Host
    title: str
    file: str
    """Holds the hooks, by default as Claude Code's does. It must be among the host's `protected_files`."""
    skills: str
    """The folder that it takes skills from."""
    server_file: str
    """Lists its MCP servers, in JSON or TOML."""
    next_steps: tuple[str, ...] = ()
    """What a person must do before the host runs the hooks."""
    events: tuple[str, ...] = (BEFORE, AFTER, START, PROMPT, SUBAGENT_START, SUBAGENT_STOP, STOP)
    event_names: Mapping[str, str] = {}
    """What its file calls an event, where that differs."""
    groups_handlers = True
    """False if an event lists its handlers directly, each with its own matcher."""
    other_hook_keys: tuple[str, ...] = ()
    """The keys under `hooks` that are no events."""
    required_settings: Mapping[str, object] = {}
    """What `file` must hold beside the hooks."""
    root_variables: tuple[str, ...] = ()
    """Name the project's root to a hook. Without any, the hook looks upwards for `file`."""
    server_key = "mcpServers"
    server_settings: Mapping[str, object] = {}
    """Go over the usual entry of our MCP server."""
    server_file_settings: Mapping[str, object] = {}
    """What the host would add to a `server_file` that we create."""
    is_a_read = without_pdks.is_a_read()
    """A shell test of a call's payload, for when pdks is missing."""
    refuses_in_json = False
    allowance: Mapping[str, str] = {}
    """What a hook must print to let a call through, if silence will not do."""
    shows_system_messages = True
    knows_on_failure = True
    uses_login_shell = False
    only_keys: tuple[str, ...] = ()
    reads_bom = True
    local_file: str | None = None

    @property
    def name(self) -> str:
        return self.host.name

    @property
    def init_command(self) -> str:
        return f"`pdks adapter {self.name} init`"

    def command(self, event: str, source: str = "") -> str:
        """Return the line to register. `source` is where it tells a person to get a missing pdks.

        Codex approves the exact text, so any change here makes every user approve it again.
        """
        if event == BEFORE:
            reason = without_pdks.reason(source)
            refusal = self.denial(reason) if self.refuses_in_json else reason
            on_failure = without_pdks.pass_reads(self.is_a_read, refusal, self.allowance)
        elif event == START:
            text = without_pdks.warning(source)
            on_failure = without_pdks.tell_the_person(
                self.notice(text) if self.shows_system_messages else text
            )
        else:
            on_failure = without_pdks.PASS_IF_MISSING
        return self._line(f" || {on_failure}")

    def denial(self, reason: str) -> dict[str, str]:
        return {"decision": "deny", "reason": reason}

    def notice(self, text: str) -> dict[str, str]:
        return {"systemMessage": text}

    def earlier_command(self, event: str) -> str:
        """Return the line that release 0.1 registered, which still works, but blocks reads without pdks."""
        reason = "If pdks is missing or crashed, ask the user to reinstall it"
        denial = f"""echo '{{"decision": "deny", "reason": "{reason}"}}'"""
        refusal = denial if self.refuses_in_json else f'echo "{reason}" >&2'
        return self._line(f" || {{ [ $? = 2 ] || {refusal}; exit 2; }}" if event == BEFORE else "")

    def handler(self, event: str, source: str = "") -> dict[str, object]:
        closed = {"onFailure": "block"} if event == BEFORE and self.knows_on_failure else {}
        return {"type": "command", "command": self.command(event, source), "timeout": HOOK_TIMEOUT, **closed}

    def event_name(self, event: str) -> str:
        return self.event_names.get(event, event)

    def strict_json(self, text: str) -> str:
        """Blank out what the host forgives in its files, and JSON does not."""
        return text

    def server(self) -> dict[str, object]:
        return {"command": "sh", "args": ["-c", f"{self.set_path} exec pdks mcp"], **self.server_settings}

    def is_our_command(self, command: object) -> bool:
        """Recognise our hook however it is launched, so that a hand-written entry is not doubled."""
        call = rf"""(?<![\w-])(pdks|polydeukes)["']? +hook +{self.name}\b"""
        return isinstance(command, str) and bool(re.search(call, command))

    def home(self) -> Path:
        return Path(self.host.home())

    def settings_files(self, root: Path) -> list[Path]:
        """List every file that the host takes hooks from, strongest first."""
        local = [root / self.local_file] if self.local_file else []
        in_home = [self.home().joinpath(*Path(self.file).parts[1:])] if self.host.home_folder else []
        return [*local, root / self.file, *in_home]

    def tool_payload(self, root: Path, tool: str, arguments: Mapping[str, str]) -> dict[str, object]:
        """Return what the host would send ahead of this call, in doctor's session."""
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": DOCTOR_SESSION}
        name = self.event_name(BEFORE)
        return {"hook_event_name": name, "session_id": DOCTOR_SESSION, "cwd": str(root), **call}

    def writing_call(self, path: Path, text: str) -> tuple[str, dict[str, str]]:
        """Return the tool and the arguments with which its agent would write a file in the project's root."""
        return next(iter(self.host.editors), "Write"), {"file_path": str(path), "content": text}

    def hook_switch(self, root: Path, settings: Mapping[Path, Any]) -> HookSwitch | None:
        """Find the setting that can turn hooks off. `settings` has the readable ones of `settings_files`."""
        return None

    def check_approval(self, root: Path, expected: int) -> Diagnosis | None:
        """Ask the host whether it will run all `expected` hooks of ours, if it can be asked."""
        return None

    def _line(self, ending: str) -> str:
        script = f"{self.set_path} pdks hook {self.name}{ending}"
        return f"sh -c {shlex.quote(script)}" if self.uses_login_shell else script

    @property
    def set_path(self) -> str:
        """Return the shell text that adds the project's `.venv/bin` to `PATH` for the next command."""
        if self.root_variables:
            return f'PATH="$PATH:${self.root_variables[0]}/.venv/bin"'
        find_root = f'd=$PWD; until [ -z "$d" ] || [ -f "$d/{self.file}" ]; do d=${{d%/*}}; done'
        return f'{find_root}; PATH="$PATH:$d/.venv/bin"'


class PluginAdapter(Adapter):
    """The registration with a host that loads code. `file` is that code, and all of it is ours."""

    def plugin(self, source: str = "") -> str:
        """Return the text of `file`, which runs `command` at each of `events`."""
        raise NotImplementedError
