"""Keep the result of a slow step for as long as the files that it depends on stay the same."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pdks_core.state import STATE_FOLDER, load_json, make_state_folder, save_json

# A file this young can change again without its times moving, on the coarsest file systems.
UNSETTLED_NANOSECONDS = 2_000_000_000


def remembered(
    root: str, name: str, key: list[Any], work_out: Callable[[], tuple[Any, list[str] | None]]
) -> Any:
    """Return JSON data, from the state folder if `key` and the watched files are as they were.

    `work_out` returns the data and the paths to watch, which need not exist. With None, nothing is kept.
    """
    path = os.path.join(root, STATE_FOLDER, f"{name}.json")
    kept = load_json(path) if os.path.isfile(path) else {}
    with suppress(LookupError, TypeError, ValueError):
        if kept["key"] == _sealed(root, key) and kept["states"] == list(map(_state, kept["watched"])):
            return kept["data"]
    settled = time.time_ns() - UNSETTLED_NANOSECONDS
    data, watched = work_out()
    states = list(map(_state, watched or ()))
    if watched is not None and all(max(state[:2]) < settled for state in states if state):
        with suppress(OSError):
            make_state_folder(root)
            save_json(path, {"key": _sealed(root, key), "watched": watched, "states": states, "data": data})
    return data


def _sealed(root: str, key: list[Any]) -> list[Any]:
    """Add what neither a commit nor a copy of the project can bring along."""
    return [*key, root, _state(os.path.join(root, STATE_FOLDER, ".gitignore")) or time.time_ns()]


def _state(path: str) -> list[int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return [found.st_mtime_ns, found.st_ctime_ns, found.st_ino, found.st_size]
