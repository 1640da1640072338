"""Tell which files the agent made or changed in this session, and which hold what it took away."""

from __future__ import annotations

import os
import zlib
from bisect import bisect_left
from functools import cache, cached_property
from itertools import pairwise

from pdks_core.state import lines_backwards, parse_row
from polydeukes.hooks.call_notes import notes_path
from polydeukes.project.places import upwards

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hooks.call import HookCall

_MARKED_BYTES = 65536
_TICK_MS = 4
"""How far the clock that stamps files may lag."""
_upwards = cache(upwards)


class MadeFiles:
    """A file is the agent's if one of its calls named it first, or if it was born while a program of its ran.

    It no longer is once it has changed while the agent waited for the person.
    """

    def __init__(self, call: HookCall) -> None:
        self._notes: list[dict[str, Any]] = []
        """Those of the calls that have ended, latest first."""
        notes = [note for note in map(parse_row, lines_backwards(notes_path(call))) if note]
        rows = [(_time_of(row["at"]), row) for row in call.history.rows] if notes else []
        self._waits = [(before, at) for (before, _), (at, row) in pairwise(rows) if row["kind"] == "prompt"]
        self._turn_began = max((at for at, row in rows if row["kind"] == "prompt"), default=0)
        ends: dict[str, list[float]] = {}
        for at, row in rows:
            ends.setdefault(row.get("id", "") if row["kind"] == "call" else "\n", []).append(at)
        for note in notes:
            times = ends.get(note["id"], [])
            # A call that never ended was blocked or refused.
            for end in times[bisect_left(times, int(note["at"])) :][:1]:
                self._notes.append({**note, "new": set(note["new"]), "end": end + 1})
        self._runs = [(note["at"], note["end"]) for note in self._notes if note["programs"]]
        self._old = {path for note in self._notes for path in note["old"]}

    def among(self, paths: list[str]) -> set[str]:
        if not self._notes:
            return set()
        origins = {path: self._origins_of(path) for path in paths if not self._is_touched_by_person(path)}
        named = {path for path, found in origins.items() if not found}
        # An editor may save a file by making a new one, so the birth of one that was edited says nothing.
        others = [it for it, found in origins.items() if found and self._old.isdisjoint((it, *found))]
        births = _births(list(filter(os.path.lexists, others))) if self._runs else {}
        return named | {path for path, born in births.items() if _is_during(born, self._runs)}

    def times_before_edits(self, path: str) -> list[int]:
        times = [os.lstat(path).st_mtime_ns] if os.path.lexists(path) else []
        for note in self._notes if times else ():
            if note["at"] >= self._turn_began and note["old"].get(path, times[-1]) != times[-1]:
                if not note["at"] - _TICK_MS <= times[-1] / 1e6 <= note["end"]:
                    break
                times.append(note["old"][path])
        return times[1:]

    @cached_property
    def only_copies(self) -> dict[str, list[str]]:
        """Return each backup where it now lies; or its files, once they are back or it is gone."""
        backups: dict[str, dict[str, str]] = {}
        for note in reversed(self._notes):
            for target, source in note["moved"].items():
                backups = {_moved(path, source, target): marks for path, marks in backups.items()}
            backups |= note["backups"]
        found: dict[str, list[str]] = {}
        for path, marks in backups.items():
            is_needed = os.path.lexists(path) and any(mark_of(file) != marks[file] for file in marks)
            found |= {path: list(marks)} if is_needed else {file: [] for file in marks}
        return found

    def _origins_of(self, path: str) -> set[str]:
        """Follow the file back to those that no call made. One moved over another stands for both."""
        origins = {path}
        for note in self._notes:
            for target, source in reversed(note["moved"].items()):
                replaced = origins & {target} if target in note["old"] else set()
                origins = {_moved(it, target, source) for it in origins} | replaced
            if note["new"]:
                origins = {it for it in origins if note["new"].isdisjoint(_upwards(it))}
        return origins

    def _is_touched_by_person(self, path: str) -> bool:
        return os.path.isfile(path) and _is_during(os.path.getmtime(path) * 1000, self._waits)


def mark_of(path: str) -> str:
    """Return the file's size and a checksum of its start, or an empty text if it cannot be read."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as file:
        return f"{os.path.getsize(path)} {zlib.crc32(file.read(_MARKED_BYTES))}"


def _moved(path: str, source: str, target: str) -> str:
    return target + path[len(source) :] if f"{path}/".startswith(f"{source}/") else path


def _is_during(moment: float, spans: list[tuple[float, float]]) -> bool:
    return any(start <= moment <= end for start, end in spans)


def _time_of(timestamp: str) -> float:
    from datetime import datetime

    return round(datetime.fromisoformat(timestamp).timestamp() * 1000)


def _births(paths: list[str]) -> dict[str, float]:
    """Return when each file was made, in milliseconds. On Linux, Python cannot tell, but `stat` can."""
    if not paths or hasattr(os.stat_result, "st_birthtime"):
        return {path: getattr(os.lstat(path), "st_birthtime", 0) * 1000 for path in paths}
    import subprocess

    try:
        done = subprocess.run(["stat", "-c", "%.3W", "--", *paths], input=b"", capture_output=True)
        times = [float(line.replace(b",", b".")) * 1000 for line in done.stdout.split()]
        return dict(zip(paths, times, strict=True))
    except (OSError, ValueError):
        return {}
