"""Define the base class of hosts. Its defaults are Claude Code's hook protocol, which the others follow."""

from __future__ import annotations

import json
import os

from pdks_core.text import for_terminal, shorten
from polydeukes.hosts.event import BEFORE, PROMPT, STOP, SUBAGENT_STOP, HookEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from polydeukes.hosts.event import HookReply
    from polydeukes.hosts.translators import Translator

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
"""Names the folder in which the host was started. Hosts other than Claude Code set it too."""
ADVICE, SIDE_EVENTS, EXIT_CODE = "advice", "side events", "exit code"
"""What a gate may need of a host: text that does not block, an answer to an event that is neither a tool
call nor a stop, and a command's exit code."""
TASK_NOTICE = "<task-notification>"
_LONGEST_MESSAGE = 9000
STOP_FEEDBACK = "Stop hook feedback:"
"""Marks a blocked stop's reason, which some hosts send back as if a person had typed it."""


def with_stop_feedback_renamed(event: HookEvent) -> HookEvent:
    """Return the event, under another name if it only looks like a person's message."""
    if event.name == PROMPT and event.text("prompt").startswith(STOP_FEEDBACK):
        event.name = "StopFeedback"
    return event


def message(parts: list[str]) -> str:
    """Join the parts and keep the text short, since hosts replace a long one with a preview."""
    return shorten(for_terminal("\n\n".join(dict.fromkeys(parts))), _LONGEST_MESSAGE)


def json_answer(fields: dict[str, Any], refusal: str = "") -> tuple[int, str, str]:
    """Return the exit status, stdout and stderr for the fields that are not empty."""
    said = {key: value for key, value in fields.items() if value != ""}
    out = json.dumps(said) + "\n" if said else ""
    return (2, out, refusal + "\n") if refusal else (0, out, "")


class Host:
    """One agent host. A subclass sets `name`, and overrides only what differs from the defaults."""

    name = ""
    marker_variables: tuple[str, ...] = ()
    """Set in the environment of the commands that its agent runs."""
    limits: Mapping[str, str] = {}
    """For each need of a gate that it cannot meet, such as `ADVICE`, what `pdks explain` says."""
    runs_git_hooks = True
    """False if it switches git's hooks off for its agent's commands, so that no check is left to them."""
    has_prompt = False
    """Whether a hook can have it ask the person ahead of a tool. `can_ask` decides for one event."""
    advises_before_a_tool = True
    """False if only text that comes with a tool's result reaches its model. Advice is then held back."""

    shells: tuple[str, ...] = ()
    """Its tools that run a POSIX shell line. A tool that no host lists is judged by `unknown_tools`."""
    foreign_shells: tuple[str, ...] = ()
    editors: Mapping[str, Translator] = {}
    """Its tools that edit files, each with what reads its arguments."""
    readers: Mapping[str, tuple[str, ...]] = {}
    """Its tools that show what files hold, each with the arguments that name a file or a folder."""
    harmless_tools: tuple[str, ...] = ()
    """Its tools that may name a path or a command but neither write nor run it: lower case, without `_`."""
    default_subagent = "general-purpose"
    waits_for_subagents = True
    """Whether the call that starts a subagent usually returns only when that has ended."""

    protected_files: tuple[str, ...] = ()
    """The project's files and folders that it takes hooks from. No agent of any host may change them."""
    self_written_files: tuple[str, ...] = ()
    """Protected as well, but the host writes them too, so that only a change of `hook_switches` counts."""
    home_folder = ""
    """Its settings for every project, below the user's home unless `home_variable` names another place."""
    home_variable = ""
    protected_in_home: tuple[str, ...] = ()

    journal_folders: tuple[str, ...] = ()
    """Where in its home it keeps the journals that its `journal` module reads."""
    human_mark = b""
    """Occurs in every journal row that a person typed. Empty if the host marks none."""

    def home(self) -> str:
        return os.environ.get(self.home_variable) or os.path.join(os.path.expanduser("~"), self.home_folder)

    def has_sent(self, payload: dict[str, Any], registered_for: str, environment: Mapping[str, str]) -> bool:
        """Say whether this host sent the payload, though the hook may be registered for another.

        Go by the payload's shape, since a host that another has started inherits its variables.
        """
        return False

    def has_own_hook(self, payload: dict[str, Any]) -> bool:
        """Say whether the event also reaches a hook of this host's own, so that another's may skip it."""
        return False

    def read(self, payload: dict[str, Any]) -> HookEvent:
        """Turn a payload into an event, with the keys and the event names of `hosts.event`."""
        return HookEvent(payload)

    def can_ask(self, event: HookEvent) -> bool:
        """Say whether `answer` can hand this step to a person, so that it does not run without their yes.

        Where it cannot, each ask has become a block before `answer` sees the reply.
        """
        return self.has_prompt and event.name == BEFORE

    def answer(self, event: str, reply: HookReply) -> tuple[int, str, str]:
        """Return the exit status, stdout and stderr.

        An explicit `allow` would skip the user's own prompt, so none is given.
        """
        if reply.blocks:
            return 2, "", message(reply.blocks + reply.context) + "\n"
        notices, context = reply.notices, reply.context
        if event in (STOP, SUBAGENT_STOP):
            notices, context = notices + context, []
        said: dict[str, Any] = {"systemMessage": message(notices)} if notices else {}
        specific = {"additionalContext": message(context)} if context else {}
        if reply.asks:
            specific |= {"permissionDecision": "ask", "permissionDecisionReason": message(reply.asks)}
        if specific:
            said["hookSpecificOutput"] = {"hookEventName": event, **specific}
        return json_answer(said)

    def exit_code(self, event: HookEvent) -> int | None:
        """Return the exit code of a shell call that has ended, or None if the host does not tell."""
        response = event.payload.get("tool_response")
        given = response if isinstance(response, dict) else {}
        codes = [given[key] for key in ("exit_code", "exitCode", "returncode") if type(given.get(key)) is int]
        words = event.text("error").split(maxsplit=3)
        if words[:2] == ["Exit", "code"] and "".join(words[2:3]).isdecimal():
            codes.append(int(words[2]))
        code = next(iter(codes), None)
        if not code and (event.has_failed or True in (given.get("interrupted"), given.get("timed_out"))):
            return 1
        return code

    def output(self, event: HookEvent) -> str:
        """Return what a shell call that has ended printed."""
        response = event.payload.get("tool_response")
        streams = [at(response, key) for key in ("stdout", "stderr", "output", "output_for_prompt")]
        return "\n".join(it for it in (*streams, response, event.text("error")) if it and isinstance(it, str))

    def is_a_prompt(self, text: str) -> bool:
        """Tell a prompt from the notices that a host sends in the user's place."""
        return not text.startswith((TASK_NOTICE, "<bash-", "<local-command-", "[Request interrupted"))

    def mcp_name(self, tool: str) -> str:
        """Return an MCP tool's name as `mcp__SERVER__TOOL`, and nothing for a tool of the host's own.

        A host that runs the two parts together gives `mcp__SERVER_TOOL`; one that omits the server leaves
        that part empty.
        """
        return f"mcp__{tool.removeprefix('mcp__')}" if "__" in tool else ""

    def starts_a_subagent(self, tool: str) -> bool:
        return False

    def hook_switches(self, settings: bytes) -> object:
        """Return the part of one of `self_written_files` that can turn our hooks off."""
        return settings

    def switches_hooks_off(self, path: str, root: str) -> bool:
        """Say whether a settings file, which the host is about to reload, would turn our hooks off.

        `root` is the project whose own registration is running, if one is.
        """
        return False

    def has_a_person(self, first_row: dict[str, Any]) -> bool:
        """Say, from a journal's first row, whether a person types in that session."""
        return True

    def typed_text(self, row: dict[str, Any]) -> str | None:
        """Return what a person typed, if this row of the journal is that."""
        return None


def has_text(path: str, text: str) -> bool:
    try:
        with open(path, "rb") as file:
            return text.encode() in file.read()
    except OSError:
        return False


def text_of(content: Any) -> str | None:
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = [part["text"] for part in content if isinstance(part, dict) and isinstance(part.get("text"), str)]
    return "\n".join(texts) if texts else None


def at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
