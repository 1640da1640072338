"""The ledger's format: one JSON object a line, each sealed with the hash of the one before."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from polydeukes.ledger.layout import hash_of, is_intact

FORMAT = 1
Entry = dict[str, Any]
BAD_HEAD = "bad-head"
"""Stands in place of `prev` in an entry that was written while the head was lost or wrong."""


@dataclass(frozen=True)
class Link:
    """What the next entry must follow."""

    seq: int = 0
    hash: str = ""


def seal(fields: Entry, after: Link) -> Entry:
    entry = {"format": FORMAT, "seq": after.seq + 1, **fields, "prev": after.hash}
    return {**entry, "hash": hash_of(entry)}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def oldest_first(entries: Iterable[Entry]) -> list[Entry]:
    """Sort the entries, oldest first.

    Pulled entries take their place by time. Our own keep their order, even if the clock was set back.
    """
    timed, clock = [], ""
    for entry in entries:
        is_own = "pulled" not in entry
        clock = max(clock, entry["at"]) if is_own else clock
        timed.append((clock if is_own else entry["at"], entry))
    return [entry for _, entry in sorted(timed, key=lambda pair: pair[0])]


def link_of(entry: Entry) -> Link:
    return Link(entry["seq"], entry["hash"])


def parse_entry(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    shape = {"format": int, "seq": int, "id": str, "kind": str, "at": str, "prev": str, "hash": str}
    is_entry = isinstance(entry, dict) and all(
        isinstance(entry.get(key), kind) for key, kind in shape.items()
    )
    return entry if is_entry else None


def breaks(entries: Iterable[tuple[int, Entry | None]]) -> Iterator[str]:
    """Describe each break in the chain. `entries` come with their line numbers."""
    last: Link | None = Link()
    for number, entry in entries:
        if entry is None:
            yield f"line {number} is not a ledger entry"
        elif not is_intact(entry):
            yield f"line {number} ({entry['id']}) was edited"
        elif entry["prev"] == BAD_HEAD:
            yield f"line {number} ({entry['id']}) follows a lost or wrong head: entries before it may be gone"
        elif last and Link(entry["seq"] - 1, entry["prev"]) != last:
            yield f"line {number} ({entry['id']}) is out of sequence: something was dropped or moved"
        last = link_of(entry) if entry else None


def head_problem(entries: Sequence[Entry], head: Link) -> str | None:
    """Say how the head disagrees with the entries, which cannot by themselves show their end cut off."""
    links = [Link(), *map(link_of, entries)]
    if head not in links:
        return f"entry {head.seq}, the last that was acknowledged, is gone or was rewritten"
    # A killed writer leaves one write unacknowledged: a single entry, or those of one pull.
    later = entries[links.index(head) :]
    if len(later) > 1 and not all("pulled" in entry for entry in later):
        return f"the head was set back to entry {head.seq}, so entries may be gone from the end"
    return None
