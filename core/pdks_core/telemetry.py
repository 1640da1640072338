"""Keep the log of judgments. Format 1 is time, outcome, label, subject and optional detail, between tabs."""

from __future__ import annotations

import os
import time

from pdks_core.state import STATE_FOLDER, FolderLock, append_lines, lines_backwards, make_state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

DEFAULT_PATH = f"{STATE_FOLDER}/roi.log"
OUTCOMES = ("passed", "blocked", "asked", "witnessed", "advised", "skipped", "unattributed")
_ROTATE_AT = 10_000_000
_OLDER_FILES = 4
_BREAKS = str.maketrans("\t\r\n", "   ")


class LogRow:
    """One ruling, as the log holds it."""

    def __init__(self, at: str, outcome: str, label: str, subject: str, detail: str = "") -> None:
        self.at = at
        self.outcome = outcome
        self.label = label
        self.subject = subject
        self.detail = detail


def timestamp(milliseconds: float) -> str:
    seconds, rest = divmod(int(milliseconds), 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{rest:03d}Z"


class Log:
    """A project's log of judgments."""

    def __init__(self, root: str, path: str = DEFAULT_PATH) -> None:
        self._root = root
        self.path = os.path.normpath(os.path.join(root, path))

    def append(self, at: str, rows: Iterable[Sequence[str]]) -> None:
        """Append the rows of one run, which share their time and are grouped by it. A failure is ignored."""
        text = "".join(f"{at}\t{_joined(row)}\n" for row in rows)
        if not text:
            return
        folder = os.path.dirname(self.path)
        try:
            if os.path.join(folder, "").startswith(os.path.join(self._root, STATE_FOLDER, "")):
                make_state_folder(self._root)
            os.makedirs(folder, exist_ok=True)
            with FolderLock(folder):
                self._rotate()
                append_lines(self.path, text.encode("utf-8", "backslashreplace"))
        except (OSError, ValueError):
            return

    def newest_first(self) -> Iterator[LogRow]:
        """Yield the rows from the newest, reading only as far back as the caller goes."""
        for path in self._files():
            yield from filter(None, map(_parse, lines_backwards(path)))

    def _files(self) -> list[str]:
        return [self.path, *(f"{self.path}.{number}" for number in range(1, _OLDER_FILES + 1))]

    def _rotate(self) -> None:
        if not os.path.isfile(self.path) or os.path.getsize(self.path) < _ROTATE_AT:
            return
        files = self._files()
        for newer, older in zip(files[-2::-1], files[:0:-1], strict=True):
            if os.path.exists(newer):
                os.replace(newer, older)


def _joined(fields: Sequence[str]) -> str:
    return "\t".join(field if field.isprintable() else field.translate(_BREAKS) for field in fields)


def _parse(line: bytes) -> LogRow | None:
    fields = line.decode("utf-8-sig", "replace").rstrip("\r").split("\t")
    if len(fields) not in (4, 5) or not fields[0][:4].isdigit():
        return None
    fields[1] = "witnessed" if fields[1] == "bypassed" else fields[1]
    return LogRow(*fields) if fields[1] in OUTCOMES else None
