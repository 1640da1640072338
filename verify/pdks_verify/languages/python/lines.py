"""Tell `inside/pdks_lines.py` which lines to measure, and read what it recorded."""

import os
import re
from collections import defaultdict

from pdks_verify.runners.report import FileLines
from pdks_verify.runners.runner import WantedLines

_ROW = re.compile(r"^(ran|loaded|hidden) (\d{1,9})((?: \d{1,9})*)$", re.MULTILINE | re.ASCII)


def write_plan(wanted: WantedLines) -> str:
    """Return a row for each file: its path in hex, since a name may hold any byte, and its lines."""
    return "".join(
        f"{os.fsencode(path).hex()} {' '.join(map(str, lines))}\n" for path, lines in wanted.items()
    )


def read_lines(record: str, wanted: WantedLines) -> dict[str, FileLines]:
    rows: dict[int, dict[str, set[int]]] = defaultdict(dict)
    for kind, number, lines in _ROW.findall(record):
        rows[int(number)].setdefault(kind, set()).update(map(int, lines.split()))
    return {path: _file_lines(rows[number]) for number, path in enumerate(wanted) if number in rows}


def _file_lines(rows: dict[str, set[int]]) -> FileLines:
    ran = frozenset(rows.get("ran", ()))
    missed = frozenset(rows.get("loaded", ())) - ran
    return FileLines(ran=ran, missed=missed, is_measured="hidden" not in rows or bool(ran))
