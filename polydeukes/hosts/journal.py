"""Read what a person typed, from the host's journal. Each call reads only what has been added."""

from __future__ import annotations

import os
from datetime import datetime
from zlib import crc32

from pdks_core.state import load_json, parse_row, save_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from polydeukes.hosts.base import Host

_SEAM = 512


def typed_messages(host: Host, path: str, bookmarks: str) -> list[dict[str, Any]]:
    """Return the typed messages.

    The bookmark holds where the rows are and not their text, in which a person may have pasted a key.
    """
    if not host.human_mark or not os.path.isfile(path):
        return []
    bookmark = os.path.join(bookmarks, f"journal-{crc32(os.fsencode(path)):08x}.json")
    with open(path, "rb") as file:
        if not host.has_a_person(parse_row(file.readline())):
            return []
        known = load_json(bookmark)
        end, starts = known.get("end", 0), known.get("starts", [])
        if known.get("seam") != _seam(file, end):
            end, starts = 0, []
        file.seek(end)
        for line in file:
            if host.human_mark in line and host.typed_text(parse_row(line)) is not None:
                starts = starts if end in starts else [*starts, end]
            # A last line that is still being written is read again next time.
            end += len(line) if line.endswith(b"\n") else 0
        found = {"end": end, "starts": starts, "seam": _seam(file, end)}
        if found != known:
            save_json(bookmark, found)
        return list(filter(None, (_message(host, file, start) for start in starts)))


def _seam(file: BinaryIO, end: int) -> list[int]:
    """Tell a journal that has grown from one that was replaced."""
    start = file.seek(max(0, end - _SEAM))
    return [os.fstat(file.fileno()).st_ino, crc32(file.read(end - start))]


def _message(host: Host, file: BinaryIO, start: int) -> dict[str, Any] | None:
    file.seek(start)
    row = parse_row(file.readline())
    text = host.typed_text(row)
    if text is None:
        return None
    try:
        return {
            "text": text,
            # Rounded down, or a message that was just sent could lie in the future.
            "timestampMs": round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1e6) // 1000,
        }
    except (KeyError, TypeError, ValueError):
        return {"text": text}
