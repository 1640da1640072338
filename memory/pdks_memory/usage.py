"""Log searches and citations, one JSON object a line, and sum up how memory is used."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pdks_core.redaction import map_strings
from pdks_core.state import (
    STATE_FOLDER,
    FolderLock,
    append_lines,
    lines_backwards,
    make_state_folder,
    parse_row,
)
from pdks_core.telemetry import timestamp
from pdks_core.text import one_line

Row = dict[str, Any]

LOG_FILE = f"{STATE_FOLDER}/memory-log.jsonl"
CITED = "cited"
_FORMAT, _ROTATE_AT, _LONGEST_QUERY, _MOST_RESULTS, _MOST_LISTED = 1, 1_000_000, 300, 20, 20


class UsageLog:
    """A project's log of searches and citations."""

    def __init__(self, root: Path, redact: Callable[[str], str]) -> None:
        self._root, self._redact = root, redact
        self._path = str(root / LOG_FILE)

    def append(self, command: str, query: str, ids: Iterable[str]) -> None:
        """Log one use. A failure is ignored."""
        row = {
            "format": _FORMAT,
            "at": timestamp(time.time() * 1000),
            "command": command,
            # Masked before it is cut, since half a key is not known for one.
            "query": one_line(self._redact(query), _LONGEST_QUERY),
            "results": map_strings(self._redact, [{"id": it} for it in islice(ids, _MOST_RESULTS)]),
        }
        with suppress(OSError), FolderLock(make_state_folder(str(self._root))):
            if os.path.isfile(self._path) and os.path.getsize(self._path) >= _ROTATE_AT:
                os.replace(self._path, f"{self._path}.1")
            append_lines(self._path, json.dumps(row).encode() + b"\n")

    def newest_first(self) -> Iterator[Row]:
        for path in (self._path, f"{self._path}.1"):
            yield from filter(_is_readable, map(parse_row, lines_backwards(path)))


def summary(rows: Iterable[Row]) -> dict[str, Any]:
    searches, misses, found, cited = 0, Counter[str](), Counter[str](), Counter[str]()
    for row in rows:
        records = {result["id"].partition("#")[0] for result in row["results"]}
        if row["command"] == CITED:
            cited.update(records)
            continue
        searches += 1
        found.update(records)
        if not records:
            misses[row["query"]] += 1
    return {
        "searches": searches,
        "foundNothing": misses.total(),
        "misses": _most_common(misses, "query"),
        "found": _most_common(found, "id"),
        "cited": _most_common(cited, "id"),
    }


def _most_common(counts: Counter[str], key: str) -> list[Row]:
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    return [{key: name, "count": counts[name]} for name in ranked[:_MOST_LISTED]]


def _is_readable(row: Row) -> bool:
    """Return whether we know the row's format. Other tools write the same rows without one."""
    results = row.get("results")
    return (
        row.get("format", _FORMAT) == _FORMAT
        and all(isinstance(row.get(key), str) for key in ("command", "query"))
        and isinstance(results, list)
        and all(isinstance(result, dict) and isinstance(result.get("id"), str) for result in results)
    )
