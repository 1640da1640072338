"""Tell which files the agent made in this session."""

from __future__ import annotations

import os
from bisect import bisect_left
from itertools import pairwise

from pdks_core.state import lines_backwards, parse_row
from polydeukes.hooks.call_notes import notes_path
from polydeukes.project.places import upwards

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall


class MadeFiles:
    """A file is the agent's if one of its calls named it first, or if it was born while a program of its ran.

    It no longer is once it has changed while the agent waited for the person.
    """

    def __init__(self, call: HookCall) -> None:
        self._new: set[str] = set()
        self._old: set[str] = set()
        self._moves: list[tuple[str, str]] = []
        """Each target with its source, latest first."""
        self._runs: list[tuple[float, float]] = []
        notes = [note for note in map(parse_row, lines_backwards(notes_path(call))) if note]
        rows = [(_time_of(row["at"]), row) for row in call.history.rows] if notes else []
        self._waits = [(before, at) for (before, _), (at, row) in pairwise(rows) if row["kind"] == "prompt"]
        ends: dict[str, list[float]] = {}
        for at, row in rows:
            ends.setdefault(row.get("id", "") if row["kind"] == "call" else "\n", []).append(at)
        for note in notes:
            times = ends.get(note["id"], [])
            # A call that never ended was blocked or refused.
            for end in times[bisect_left(times, int(note["at"])) :][:1]:
                self._new.update(note["new"])
                self._old.update(note["old"])
                self._moves += note["moved"].items()
                self._runs += [(note["at"], end + 1)] if note["programs"] else []

    def among(self, paths: list[str]) -> set[str]:
        if not (self._new or self._runs):
            return set()
        origins = {path: self._origin_of(path) for path in paths if not self._is_touched_by_person(path)}
        named = {path for path, origin in origins.items() if not self._new.isdisjoint(upwards(origin))}
        # An editor may save a file by making a new one, so the birth of one that was edited says nothing.
        others = [
            it for it, origin in origins.items() if it not in named and self._old.isdisjoint((it, origin))
        ]
        births = _births(list(filter(os.path.lexists, others))) if self._runs else {}
        return named | {path for path, born in births.items() if _is_during(born, self._runs)}

    def _origin_of(self, path: str) -> str:
        for target, source in self._moves:
            if f"{path}/".startswith(f"{target}/"):
                path = source + path[len(target) :]
        return path

    def _is_touched_by_person(self, path: str) -> bool:
        return os.path.isfile(path) and _is_during(os.path.getmtime(path) * 1000, self._waits)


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
