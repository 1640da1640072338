"""Our own latest verdict on a tree, in a time that does not grow with the ledger. The index is derived."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing

from pdks_core.state import parse_row
from polydeukes.ledger.attestation import counts_for_gates
from polydeukes.ledger.layout import entries_file, is_intact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

_SCHEMA = """
CREATE TABLE IF NOT EXISTS verdict (tree TEXT PRIMARY KEY, start INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS progress (stop INTEGER, seam BLOB);
"""
_SEAM = 128


def latest_verdict(folder: str, tree: str) -> dict[str, Any] | None:
    """Return the latest verdict on this tree that counts, or None if there is none or it was edited."""
    path, index = entries_file(folder), os.path.join(folder, "by-tree-1.db")
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as ledger:
        try:
            start = _look_up(index, ledger, tree)
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError):
                os.unlink(index)
            start = _look_up(":memory:", ledger, tree)
        if start is None:
            return None
        ledger.seek(start)
        entry = parse_row(ledger.readline())
    return entry if is_intact(entry) and entry.get("tree") == tree else None


def _look_up(index: str, ledger: BinaryIO, tree: str) -> int | None:
    with closing(sqlite3.connect(index)) as database, database:
        database.executescript(_SCHEMA)
        stop, seam = database.execute("SELECT stop, seam FROM progress").fetchone() or (0, b"")
        if _seam(ledger, stop) != seam:
            database.execute("DELETE FROM verdict")
            stop = 0
        if stop < ledger.seek(0, os.SEEK_END):
            _catch_up(database, ledger, stop)
        found = database.execute("SELECT start FROM verdict WHERE tree = ?", (tree,)).fetchone()
    return int(found[0]) if found else None


def _catch_up(database: sqlite3.Connection, ledger: BinaryIO, start: int) -> None:
    ledger.seek(start)
    for line in ledger:
        if not line.endswith(b"\n"):
            break
        entry = parse_row(line)
        if counts_for_gates(entry):
            database.execute("REPLACE INTO verdict VALUES (?, ?)", (str(entry.get("tree")), start))
        start += len(line)
    database.execute("DELETE FROM progress")
    database.execute("INSERT INTO progress VALUES (?, ?)", (start, _seam(ledger, start)))


def _seam(ledger: BinaryIO, stop: int) -> bytes:
    """Return the last bytes before this offset.

    It ends in an entry's hash, so it tells a ledger that has grown from one that was replaced.
    """
    start = ledger.seek(max(0, stop - _SEAM))
    return ledger.read(stop - start)
