"""Open and update the index file. It is never changed in place: a writer fills a copy and renames it.

So readers take no lock and never see half an ingest. The writer also sets the file's modification time to a
value stored inside it, and a file that anything else has written to no longer matches that seal.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, TypeVar

from pdks_core.errors import PdksError
from pdks_core.state import STATE_FOLDER
from pdks_memory.index.schema import EDITION, create_tables
from pdks_memory.index.writing import SourceListing, update

if TYPE_CHECKING:
    from pdks_memory.records import RecordSource

Answer = TypeVar("Answer")

INDEX_FILE = f"{STATE_FOLDER}/memory.db"
_SECONDS_FOR_A_NEWER_INDEX, _SECONDS_FOR_A_FIRST_INDEX, _SECONDS_FOR_A_TURN = 1, 3, 600


class Index:
    """A project's index. Records of kinds that are not among `sources` stay as they are."""

    def __init__(self, root: Path, sources: Sequence["RecordSource"], name: str = "memory") -> None:
        self.root, self.sources, self._name = root, sources, name
        self.path = root.absolute() / STATE_FOLDER / f"{name}.db"

    def ingest(self, *, rebuild: bool = False) -> None:
        try:
            with self._turn(_SECONDS_FOR_A_TURN):
                self._publish(self._listings(), rebuild)
                self._state_file("checked").touch()
        except TimeoutError:
            raise PdksError("Another ingest has run for ten minutes.", "Wait for it, or end it.") from None
        except (OSError, sqlite3.OperationalError) as error:
            fix = f"Make {STATE_FOLDER} a folder that you can write to, on a disk with free space."
            raise PdksError(f"Cannot write {STATE_FOLDER}/{self.path.name}: {error}.", fix) from None

    def read(self, question: Callable[[Connection], Answer]) -> Answer:
        """Ask an index that is up to date, unless someone else is just making it so."""
        listings = self._listings()
        try:
            with closing(self._current(listings, rebuild=False)) as db:
                return question(db)
        except sqlite3.DatabaseError:
            with closing(self._current(listings, rebuild=True)) as db:
                return question(db)

    def ingested_at(self, db: Connection) -> float:
        """Return when the last ingest ran. One that finds nothing new notes its time beside the index."""
        written: float = db.execute("SELECT ingested_at FROM meta").fetchone()[0]
        with suppress(OSError):
            return max(written, self.path.with_suffix(".checked").stat().st_mtime)
        return written

    def _listings(self) -> list[SourceListing]:
        return [SourceListing(source, source.stamps()) for source in self.sources]

    def _current(self, listings: list[SourceListing], rebuild: bool) -> Connection:
        old = None if rebuild else self._open()
        if old and all(listing.is_in(old) for listing in listings):
            return old
        try:
            with self._turn(_SECONDS_FOR_A_NEWER_INDEX if old else _SECONDS_FOR_A_FIRST_INDEX):
                if old:
                    old.close()
                self._publish(listings, rebuild)
                if published := self._open():
                    return published
        except TimeoutError:
            if old:
                return old
        except (OSError, sqlite3.OperationalError):
            if old:
                old.close()
        return _private_index(listings)

    def _open(self) -> Connection | None:
        """Open the file, or return None unless it is a sealed index of this edition."""
        if self.path.parent.is_symlink() or self.path.is_symlink() or not os.path.isfile(self.path):
            return None
        with suppress(OSError, sqlite3.DatabaseError):
            db = _connect(f"{self.path.as_uri()}?immutable=1")
            with suppress(OSError, sqlite3.DatabaseError):
                sealed = [(EDITION, self.path.stat().st_mtime)]
                if [tuple(row) for row in db.execute("SELECT edition, seal FROM meta")] == sealed:
                    return db
            db.close()
        return None

    def _publish(self, listings: list[SourceListing], rebuild: bool) -> None:
        try:
            self._replace(listings, None if rebuild else self._open())
        except sqlite3.DatabaseError:
            self._replace(listings, None)

    def _replace(self, listings: list[SourceListing], old: Connection | None) -> None:
        import shutil

        if old:
            with closing(old):
                listings = [listing for listing in listings if not listing.is_in(old)]
            if not listings:
                return
        draft = self._state_file("draft")
        draft.unlink(missing_ok=True)
        try:
            if old:
                shutil.copyfile(self.path, draft)
            with closing(_connect(draft.as_uri())) as db:
                seal = _fill(db, listings, is_new=not old)
            os.utime(draft, (seal, seal))
            os.replace(draft, self.path)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _turn(self, seconds: float) -> Iterator[None]:
        from filelock import FileLock

        with FileLock(self._state_file("lock"), timeout=seconds):
            yield

    def _state_file(self, ending: str) -> Path:
        from pdks_core.files import place_inside, state_folder

        return place_inside(state_folder(self.root.absolute()), f"{self._name}.{ending}")


def _connect(uri: str) -> Connection:
    db = sqlite3.connect(uri, uri=True)
    db.row_factory = sqlite3.Row
    return db


def _fill(db: Connection, listings: list[SourceListing], *, is_new: bool) -> int:
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000")
    if is_new:
        create_tables(db)
    for listing in listings:
        update(db, listing)
    now = time.time()
    # In the past, so that any later write differs, and even, which every file system can store.
    seal = int(now) // 2 * 2 - 2
    db.execute("UPDATE meta SET ingested_at = ?, seal = ?", (now, seal))
    db.commit()
    return seal


def _private_index(listings: list[SourceListing]) -> Connection:
    """Build a temporary index, for a reader that cannot write the shared one. SQLite deletes it on close."""
    db = _connect("")
    try:
        _fill(db, listings, is_new=True)
    except sqlite3.OperationalError as error:
        raise PdksError(f"Cannot build the memory index: {error}.", "Free some disk space.") from None
    return db
