"""Hold what the readers of whole journals share."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic_core import from_json

from pdks_core.state import parse_row
from pdks_covenant.habits.command_kinds import CommandKinds
from polydeukes.hosts.base import at


@dataclass(frozen=True)
class Header:
    """Whose journal a file is, and where its session ran."""

    host: str
    session: str
    cwd: str


@dataclass
class Reading:
    """The state of reading all the journals of one project."""

    vocabulary: CommandKinds
    skipped_lines: int = 0
    too_old: int = 0
    _latest: float = 0
    _seen: set[int] = field(default_factory=set)

    def parse(self, line: bytes) -> dict[str, Any]:
        try:
            row = from_json(line, cache_strings="keys")
        except ValueError:
            # The fast parser refuses a byte order mark and half a surrogate pair.
            row = parse_row(line)
        if row and isinstance(row, dict):
            return row
        self.skipped_lines += 1
        return {}

    def time_of(self, row: dict[str, Any]) -> float:
        try:
            self._latest = datetime.fromisoformat(row["timestamp"]).timestamp() * 1000
        except (KeyError, TypeError, ValueError, OverflowError):
            return self._latest
        return self._latest

    def has_seen(self, name: str) -> bool:
        known, mark = len(self._seen), hash(name)
        self._seen.add(mark)
        return len(self._seen) == known


def text_at(data: Any, *keys: str) -> str:
    value = at(data, *keys)
    return value if isinstance(value, str) else ""
