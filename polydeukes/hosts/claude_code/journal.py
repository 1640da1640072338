"""Read a journal of Claude Code as prompts and calls."""

from collections.abc import Iterator
from typing import Any

from pdks_covenant.habits.runs import HistoryEntry
from pdks_covenant.habits.thresholds import LONGEST_SUMMARY
from polydeukes.hosts.base import at, text_of
from polydeukes.hosts.claude_code import HOST
from polydeukes.hosts.journal_reading import Header, Reading, text_at
from polydeukes.hosts.registry import shell_tools

_NEVER_RAN = ("<tool_use_error>", "PreToolUse:", "The user doesn't want", "Permission to use")
_OF_A_UUID = 32
_SHELLS = frozenset(shell_tools())


def header_of(row: dict[str, Any]) -> Header | None:
    if row.get("type") not in ("user", "assistant") or not isinstance(row.get("message"), dict):
        return None
    return Header(HOST.name, text_at(row, "sessionId"), text_at(row, "cwd"))


def entries(lines: Iterator[bytes], reading: Reading) -> Iterator[HistoryEntry]:
    """Yield each call when it has ended, which is the order in which the hooks record them."""
    waiting: dict[str, tuple[HistoryEntry, bool]] = {}
    for line in lines:
        if not (b'"user"' in line or b'"tool_use"' in line or b'"queued_command"' in line):
            continue
        row = reading.parse(line)
        content = at(row, "message", "content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        if row.get("type") == "assistant":
            for block in blocks:
                if block.get("type") == "tool_use" and not _is_a_copy(row, block, reading):
                    call = _call(row, block, reading)
                    waiting[call.id] = call, bool(call.line and block["input"].get("run_in_background"))
        elif results := [block for block in blocks if block.get("type") == "tool_result"]:
            for block in results:
                ended, goes_on = waiting.pop(str(block.get("tool_use_id")), (None, False))
                if ended and not _never_ran(row, block):
                    ended.at = reading.time_of(row)
                    yield ended if goes_on else _with_outcome(ended, row, block)
        elif _opens_a_run(row):
            yield from (call for call, _ in waiting.values())
            waiting.clear()
            yield HistoryEntry(reading.time_of(row))
    yield from (call for call, _ in waiting.values())


def _is_a_copy(row: dict[str, Any], block: dict[str, Any], reading: Reading) -> bool:
    """Say whether the call was seen before.

    A forked session starts with the rows of the one that it came from.
    """
    name = str(row.get("uuid"))
    return len(name) >= _OF_A_UUID and reading.has_seen(f"{name} {block.get('id')} {row.get('timestamp')}")


def _call(row: dict[str, Any], block: dict[str, Any], reading: Reading) -> HistoryEntry:
    tool = str(block.get("name"))
    line = text_at(block, "input", "command") if tool in _SHELLS else ""
    return HistoryEntry(reading.time_of(row), str(block.get("id")), tool, line, str(row.get("agentId") or ""))


def _never_ran(row: dict[str, Any], block: dict[str, Any]) -> bool:
    if not block.get("is_error"):
        return False
    is_denied = at(row, "permissionDecision", "decision") == "reject" or row.get("toolDenialKind")
    return bool(is_denied) or (text_of(block.get("content")) or "").startswith(_NEVER_RAN)


def _with_outcome(call: HistoryEntry, row: dict[str, Any], block: dict[str, Any]) -> HistoryEntry:
    if not call.line:
        call.exit = int(bool(block.get("is_error")))
    elif not at(row, "toolUseResult", "backgroundTaskId"):
        call.exit = int(bool(block.get("is_error") or at(row, "toolUseResult", "interrupted")))
        call.output = (text_of(block.get("content")) or "")[-LONGEST_SUMMARY:]
    return call


def _opens_a_run(row: dict[str, Any]) -> bool:
    """Say whether the hooks hear of the row as a prompt: typed, given with -p, or scheduled."""
    if row.get("type") == "attachment":
        return HOST.typed_text(row) is not None
    is_slash_command = row.get("rowSource") == "local" and "promptSource" not in row
    is_aside = row.get("isSidechain") or row.get("isCompactSummary") or is_slash_command
    is_injected = row.get("isMeta") and row.get("turnOrigin") != "scheduled"
    text = text_of(at(row, "message", "content")) if row.get("type") == "user" else None
    return text is not None and HOST.is_a_prompt(text) and not (is_aside or is_injected)
