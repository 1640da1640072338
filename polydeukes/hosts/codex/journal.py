"""Read a journal of Codex as prompts and calls. Its items say what ran; its raw calls may be JavaScript."""

import shlex
from collections.abc import Iterator
from typing import Any

from pdks_covenant.habits.runs import HistoryEntry
from pdks_covenant.habits.thresholds import LONGEST_SUMMARY
from polydeukes.hosts.base import at
from polydeukes.hosts.codex import HOST, item_of
from polydeukes.hosts.journal_reading import Header, Reading, text_at

_TOOLS = {"FileChange": "apply_patch", "McpToolCall": "mcp", "CollabAgentToolCall": "Agent"}


def header_of(row: dict[str, Any]) -> Header | None:
    if row.get("type") != "session_meta":
        return None
    parent = text_at(row, "payload", "source", "subagent", "thread_spawn", "parent_thread_id")
    session = text_at(row, "payload", "session_id") or parent or text_at(row, "payload", "id")
    return Header(HOST.name, session, text_at(row, "payload", "cwd"))


def entries(lines: Iterator[bytes], reading: Reading) -> Iterator[HistoryEntry]:
    header = next(filter(header_of, map(reading.parse, lines)), {})
    thread = text_at(header, "payload", "id")
    agent = thread if at(header, "payload", "source", "subagent") else ""
    has_items = has_calls = False
    for line in lines:
        if b'"item_completed"' not in line:
            has_calls = has_calls or (not has_items and b'"function_call"' in line)
            continue
        row, has_items = reading.parse(line), True
        item = item_of(row)
        # A fork or a subagent may start with the items of the thread that it came from.
        if at(row, "payload", "thread_id") not in (None, thread):
            continue
        if item.get("type") == "UserMessage" and not agent:
            yield HistoryEntry(reading.time_of(row))
        elif item.get("type") == "CommandExecution" and item.get("source") != "user_shell":
            if item.get("status") != "declined":
                yield _command(
                    HistoryEntry(reading.time_of(row), text_at(item, "id"), "Bash", agent=agent), item
                )
        elif tool := _TOOLS.get(text_at(item, "type")):
            yield HistoryEntry(reading.time_of(row), text_at(item, "id"), tool, agent=agent)
    reading.too_old += has_calls and not has_items


def _command(call: HistoryEntry, item: dict[str, Any]) -> HistoryEntry:
    given = item.get("command")
    words = list(map(str, given)) if isinstance(given, list) else ["sh", "-c", str(given)]
    call.line = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
    call.exit = item["exit_code"] if type(item.get("exit_code")) is int else None
    call.output = text_at(item, "aggregated_output")[-LONGEST_SUMMARY:]
    return call
