"""Give the judge the session: its calls from our own log, and a person's words from the journal."""

from __future__ import annotations

import json
import os
from functools import cached_property

from pdks_core.state import append_lines, parse_row
from pdks_covenant.calls import AgentSession
from polydeukes.project.places import name_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from pdks_covenant.habits.runs import HistoryEntry
    from polydeukes.hosts.base import Host
    from polydeukes.hosts.event import HookEvent
    from polydeukes.project.places import Project

FORMAT = 1
_LONGEST_ARGUMENT, _LONGEST_COMMAND = 1000, 20_000


class SessionHistory(AgentSession):
    """One session's history, read on first use."""

    def __init__(self, host: Host, event: HookEvent, project: Project) -> None:
        super().__init__(evidence_path=event.journal or None)
        self._host, self._event, self._project = host, event, project
        self._path = os.path.join(project.state, "sessions", f"{name_for(event.session)}.jsonl")

    def record(self, kind: str, at: str, **fields: Any) -> None:
        """Append a row, without file contents, and with keys and passwords masked."""
        from pdks_core.passwords import data_without_passwords, without_passwords
        from pdks_core.redaction import Redactor, map_strings

        event = self._event
        args = {
            key: value
            for key, value in fields.pop("args", {}).items()
            if len(str(value)) <= (_LONGEST_COMMAND if key == "command" else _LONGEST_ARGUMENT)
        }
        if "commands" in fields:
            fields["commands"] = list(map(without_passwords, fields["commands"]))
        actor = {"agentType": event.agent_type, "agentId": event.agent_id}
        row = {
            "format": FORMAT,
            "kind": kind,
            "at": at,
            "host": self._host.name,
            **actor,
            "args": data_without_passwords(args),
            **fields,
        }
        self._project.folder("sessions")
        append_lines(self._path, json.dumps(map_strings(Redactor(os.environ), row)).encode() + b"\n")

    def user_messages(self) -> Sequence[Any]:
        return self._typed

    def tool_calls(self) -> Sequence[Any]:
        """Return the session's calls.

        A subagent's call succeeds when the subagent ends, which may be long after the call returns.
        """
        calls: list[dict[str, Any]] = []
        unpaired: dict[tuple[str, str], list[dict[str, Any]]] = {}
        for row in (row for row in self.rows if row["kind"] != "prompt"):
            if row["kind"] == "ended":
                kind, other = row["agentType"], "call"
                call = {"name": "Agent", "args": {"subagent_type": kind}, "succeeded": True}
            else:
                kind, other, call = row["args"].get("subagent_type"), "ended", dict(row)
            if row["kind"] == "started" or (row["kind"] == "ended" and not kind):
                continue
            if waiting := unpaired.get((other, str(kind))):
                waiting.pop(0).update(call if other == "ended" else {}, succeeded=True)
                continue
            calls.append(call)
            if kind and call.get("succeeded") is not False:
                unpaired.setdefault((row["kind"], str(kind)), []).append(call)
        return calls

    def sidecar(self) -> str | None:
        of_agents = (row for row in self.rows if row["kind"] in ("started", "ended"))
        started = {(row.get("agentId"), row["agentType"]): None for row in of_agents}
        return json.dumps([{"agentType": kind} for _, kind in started if kind])

    def commands_in(self, line: str) -> list[str] | None:
        return self._commands.get(line)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        if not os.path.isfile(self._path):
            return []
        with open(self._path, "rb") as file:
            return [row for row in map(parse_row, file) if row.get("format") == FORMAT]

    @cached_property
    def _commands(self) -> dict[str, list[str]]:
        return {row["args"].get("command"): row["commands"] for row in self.rows if "commands" in row}

    @cached_property
    def _typed(self) -> list[dict[str, Any]]:
        from polydeukes.hosts.journal import typed_messages

        return typed_messages(self._host, self._event.journal, self._project.folder("sessions"))


def entries_of(rows: Iterable[dict[str, Any]]) -> Iterator[HistoryEntry]:
    from datetime import datetime

    from pdks_covenant.habits.runs import HistoryEntry

    for row in (row for row in rows if row.get("kind") in ("prompt", "call")):
        line = row["args"].get("command", "") if "commands" in row else ""
        time = datetime.fromisoformat(row["at"]).timestamp() * 1000
        entry = HistoryEntry(time, row.get("id", ""), row.get("name", ""), line, row["agentId"])
        # A line too long to keep is known by its commands, though not by how they were joined.
        entry.line = entry.line or "\n".join(row.get("commands", ()))
        entry.exit, entry.said = row.get("exit") if "succeeded" in row else None, row.get("said", "")
        yield entry
