"""Read Gemini CLI's payloads, and tell whether a person can answer it."""

from __future__ import annotations

import os
import re

from polydeukes.hosts.base import at, text_of, with_stop_feedback_renamed
from polydeukes.hosts.event import AFTER, BEFORE, FAILED, PROMPT, STOP, HookEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EVENT_NAMES = {BEFORE: "BeforeTool", AFTER: "AfterTool", PROMPT: "BeforeAgent", STOP: "AfterAgent"}
# How the result of a command that ran to its end closes. It names no code of 0.
_ENDING = (
    r"(?:\nExit Code: (\d{1,5}))?(\nSignal: \w+)?(?:\nBackground PIDs: [\d, ]+)?"
    r"\nProcess Group PGID: \d+(?:\n</untrusted_context>)?\Z"
)


def event_of(payload: dict[str, Any]) -> HookEvent:
    event = HookEvent({**payload, **_result(payload.get("tool_response"))})
    event.name = next((ours for ours, its in EVENT_NAMES.items() if its == event.name), event.name)
    if event.name == AFTER and event.text("error"):
        event.name = FAILED
    if isinstance(server := at(payload, "mcp_context", "server_name"), str):
        event.tool = f"mcp__{server}__{at(payload, 'mcp_context', 'tool_name')}"
    elif isinstance(event.args, dict):
        event.args = args = dict(event.args)
        if isinstance(args.get("file_path"), str):
            args["file_path"] = _without_mention(args["file_path"], event.cwd)
        if "agent_name" in args:
            args["agent_type"] = args["agent_name"]
        if "command" in args and isinstance(args.get("dir_path"), str):
            event.cwd = os.path.join(event.cwd, args["dir_path"])
    return with_stop_feedback_renamed(event)


def is_interactive() -> bool:
    """Say whether Gemini CLI shows its prompts. Without a person, it ends the whole run at an ask."""
    import psutil

    try:
        lines = ((process, process.cmdline()) for process in psutil.Process().parents())
        # The hook's own shell names the host too, but as no program.
        process, words = next(it for it in lines if any(map(_is_the_program, it[1][:4])))
        is_headless = any(word in ("-p", "--prompt") or word.startswith("--prompt=") for word in words)
        return bool(process.terminal()) and not is_headless and not os.environ.get("CI")
    except (psutil.Error, OSError, StopIteration):
        return False


def _is_the_program(word: str) -> bool:
    return os.path.basename(word) in ("gemini", "gemini.js")


def _result(response: object) -> dict[str, Any]:
    text = text_of(at(response, "llmContent")) or ""
    ending = re.search(_ENDING, text[-1000:]) if text else None
    code = int(ending[1] or bool(ending[2])) if ending else None
    return {"tool_response": {"stdout": text, "exit_code": code}, "error": at(response, "error", "message")}


def _without_mention(path: str, cwd: str) -> str:
    """Drop a leading `@`, as its tools do unless a file or folder is really called so."""
    first = path.partition("/")[0]
    if not first.startswith("@") or os.path.exists(os.path.join(cwd, path if first == "@" else first)):
        return path
    return path[1:].lstrip("/")
