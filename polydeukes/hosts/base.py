"""What hosts have in common: the hook protocol of Claude Code."""

from __future__ import annotations

import json

from pdks_core.text import for_terminal, shorten
from polydeukes.hosts.event import FAILED, STOP, SUBAGENT_STOP, HookEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hosts.event import HookReply

_LONGEST_MESSAGE = 9000
STOP_FEEDBACK = "Stop hook feedback:"
"""Marks a blocked stop's reason, which some hosts send back as if a person had typed it."""


def message(parts: list[str]) -> str:
    """Hosts replace a long text with a preview."""
    return shorten(for_terminal("\n\n".join(dict.fromkeys(parts))), _LONGEST_MESSAGE)


def json_answer(fields: dict[str, Any], refusal: str = "") -> tuple[int, str, str]:
    """Return the exit status, stdout and stderr for the fields that are not empty."""
    said = {key: value for key, value in fields.items() if value != ""}
    out = json.dumps(said) + "\n" if said else ""
    return (2, out, refusal + "\n") if refusal else (0, out, "")


class Host:
    name = ""
    human_mark = b""
    """Occurs in every journal row that a person typed. Empty if the host marks none."""

    def read(self, payload: dict[str, Any]) -> HookEvent:
        return HookEvent(payload)

    def answer(self, event: str, reply: HookReply) -> tuple[int, str, str]:
        """Exit status, stdout and stderr. Never an explicit `allow`, which skips the user's own prompt."""
        if reply.blocks:
            return 2, "", message(reply.blocks + reply.context) + "\n"
        notices, context = reply.notices, reply.context
        if event in (STOP, SUBAGENT_STOP):
            notices, context = notices + context, []
        said: dict[str, Any] = {"systemMessage": message(notices)} if notices else {}
        if context:
            said["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": message(context)}
        return json_answer(said)

    def exit_code(self, event: HookEvent) -> int | None:
        """Of a shell call that has ended. None if the host does not tell."""
        response = event.payload.get("tool_response")
        given = response if isinstance(response, dict) else {}
        codes = [given[key] for key in ("exit_code", "exitCode", "returncode") if type(given.get(key)) is int]
        words = event.text("error").split(maxsplit=3)
        if words[:2] == ["Exit", "code"] and "".join(words[2:3]).isdecimal():
            codes.append(int(words[2]))
        code = next(iter(codes), None)
        if not code and (event.name == FAILED or True in (given.get("interrupted"), given.get("timed_out"))):
            return 1
        return code

    def output(self, event: HookEvent) -> str:
        """Return what a shell call that has ended printed."""
        response = event.payload.get("tool_response")
        streams = [at(response, key) for key in ("stdout", "stderr", "output", "output_for_prompt")]
        return "\n".join(it for it in (*streams, response, event.text("error")) if it and isinstance(it, str))

    def has_a_person(self, first_row: dict[str, Any]) -> bool:
        return True

    def typed_text(self, row: dict[str, Any]) -> str | None:
        """What a person typed, if this row of the journal is that."""
        return None


def text_of(content: Any) -> str | None:
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = [part["text"] for part in content if isinstance(part, dict) and isinstance(part.get("text"), str)]
    return "\n".join(texts) if texts else None


def at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
