"""Cache embeddings by their text. They are slow to make, so they outlive a rebuilt index."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from pdks_core.files import place_inside, state_folder
from pdks_core.text import counted
from pdks_memory.semantic.models import Numbers, OnnxModel

_FILE = "memory-vectors-1.db"
_WORTH_TELLING = 200


def embed_all(root: Path, model: OnnxModel, texts: list[str], tell: Callable[[str], None]) -> Numbers:
    """Return a row for each text. Cached vectors of any other text are dropped."""
    keys = [hashlib.sha256(f"{model.edition}\0{text}".encode()).digest() for text in texts]
    with closing(_Cache(root)) as cache:
        vectors = cache.keep_only(set(keys))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}
        for done, (key, text) in enumerate(missing.items()):
            if done % _WORTH_TELLING == 0 and len(missing) >= _WORTH_TELLING:
                tell(f"Embedded {done:,} of {counted(len(missing), 'new passage')} ...")
            vectors[key] = model.embed(text).tobytes()
            cache.add(key, vectors[key])
    return np.frombuffer(b"".join(vectors[key] for key in keys), np.float32).reshape(len(keys), -1)


class _Cache:
    """The file of embeddings. When it cannot be read or written, that only costs time."""

    def __init__(self, root: Path) -> None:
        try:
            self._db = _open(place_inside(state_folder(root), _FILE))
        except (OSError, sqlite3.DatabaseError):
            self._db = _open(None)

    def keep_only(self, keys: set[bytes]) -> dict[bytes, bytes]:
        kept = {}
        with suppress(sqlite3.DatabaseError):
            rows = self._db.execute("SELECT key, data, checksum FROM vector").fetchall()
            kept = {key: data for key, data, checksum in rows if key in keys and zlib.crc32(data) == checksum}
            with self._db:
                self._db.executemany(
                    "DELETE FROM vector WHERE key = ?", (r[:1] for r in rows if r[0] not in kept)
                )
        return kept

    def add(self, key: bytes, data: bytes) -> None:
        with suppress(sqlite3.DatabaseError), self._db:
            self._db.execute("INSERT OR REPLACE INTO vector VALUES (?, ?, ?)", (key, data, zlib.crc32(data)))

    def close(self) -> None:
        self._db.close()


def _open(path: Path | None) -> sqlite3.Connection:
    if path and _is_damaged(path):
        path.unlink()
    db = sqlite3.connect(path or ":memory:")
    db.execute("PRAGMA synchronous = OFF")
    db.execute("CREATE TABLE IF NOT EXISTS vector (key BLOB PRIMARY KEY, data BLOB, checksum INTEGER)")
    return db


def _is_damaged(path: Path) -> bool:
    with closing(sqlite3.connect(path)) as db:
        try:
            return bool(db.execute("PRAGMA quick_check").fetchone()[0] != "ok")
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode != sqlite3.SQLITE_BUSY
