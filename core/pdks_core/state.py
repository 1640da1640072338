"""Read and write the files that hooks keep between calls, with only modules that are quick to import."""

from __future__ import annotations

import json
import os
import sys
import time

from pdks_core.atomic import replace_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

STATE_FOLDER = ".polydeukes"
LESSONS_FOLDER = ".lessons"
_LONGEST_WAIT = 2.0
_BLOCK = 1 << 16


def make_state_folder(root: str) -> str:
    """Make the project's state folder and return its path. It ignores itself, so `git status` stays clean."""
    folder = os.path.join(root, STATE_FOLDER)
    if os.path.islink(folder):
        raise OSError(f"{folder} is a symbolic link")
    ignore = os.path.join(folder, ".gitignore")
    if not os.path.islink(ignore) and not (os.path.exists(ignore) and os.path.getsize(ignore)):
        # Not through a temporary file: a crash would leave that one for `git status` to show.
        os.makedirs(folder, exist_ok=True)
        with open(ignore, "wb") as file:
            file.write(b"*\n")
    return folder


class FolderLock:
    """A lock that waits briefly and then goes on without: a stopped process must not hang every later hook.

    filelock serves only on Windows, as importing it takes longer than a whole hook call.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder

    if sys.platform == "win32":

        def __enter__(self) -> None:
            from contextlib import suppress

            from filelock import FileLock, Timeout

            self._lock = FileLock(os.path.join(self._folder, ".lock"), timeout=_LONGEST_WAIT)
            with suppress(Timeout):
                self._lock.acquire()

        def __exit__(self, *_: object) -> None:
            self._lock.release()

    else:

        def __enter__(self) -> None:
            import fcntl

            self._descriptor = os.open(self._folder, os.O_RDONLY)
            deadline = time.monotonic() + _LONGEST_WAIT
            while time.monotonic() < deadline:
                try:
                    return fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    time.sleep(0.002)
                except OSError:
                    break
            return None

        def __exit__(self, *_: object) -> None:
            os.close(self._descriptor)


def append_lines(path: str, data: bytes) -> None:
    """Append in one write, on a new line even after a torn one. A link, which git can plant, is refused."""
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
    with open(os.open(path, flags, 0o666), "r+b", buffering=0) as file:
        if file.seekable() and file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            data = data if file.read(1) == b"\n" else b"\n" + data
        file.write(data)


def lines_backwards(path: str) -> Iterator[bytes]:
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        end, partial = file.seek(0, os.SEEK_END), b""
        while end:
            start = file.seek(max(0, end - _BLOCK))
            partial, *lines = (file.read(end - start) + partial).split(b"\n")
            yield from reversed(lines)
            end = start
        yield partial


def parse_row(line: bytes) -> dict[str, Any]:
    """Return the JSON object on this line, or an empty one for anything else, such as a torn line."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def load_json(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            return parse_row(file.read())
    except OSError:
        return {}


def save_json(path: str, data: dict[str, Any]) -> None:
    replace_file(path, json.dumps(data).encode())
