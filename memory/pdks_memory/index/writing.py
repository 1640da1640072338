"""Bring an open index in line with a source."""

import hashlib
import json
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING

from pdks_memory.documents.formats import without_suffix
from pdks_memory.index.passages import OPENING_LENGTH, spans
from pdks_memory.index.terms import searchable

if TYPE_CHECKING:
    from pdks_memory.records import IndexRecord, RecordSource


class SourceListing:
    """What a source held at one moment."""

    def __init__(self, source: "RecordSource", stamps: dict[str, str]) -> None:
        self.source, self.stamps = source, stamps

    @cached_property
    def summary(self) -> tuple[str, str, str]:
        everything = "\0".join([*self.stamps, *self.stamps.values()])
        return self.source.kind, self.source.rules, hashlib.sha256(everything.encode()).hexdigest()

    def is_in(self, db: Connection) -> bool:
        return self.summary in map(tuple, db.execute("SELECT kind, rules, listing FROM source"))


def update(db: Connection, listing: SourceListing) -> None:
    source = listing.source
    same_rules = db.execute(
        "SELECT 1 FROM source WHERE kind = ? AND rules = ?", (source.kind, source.rules)
    ).fetchone()
    rows = db.execute("SELECT id, key, stamp, version FROM record WHERE kind = ?", (source.kind,))
    held = {row["id"]: row for row in rows}
    for record_id in held.keys() - listing.stamps.keys():
        _remove(db, held[record_id]["key"])
    for record_id, stamp in listing.stamps.items():
        old = held.get(record_id)
        if old and same_rules and old["stamp"] == stamp:
            continue
        content = source.content(record_id)
        version = "" if content is None else hashlib.sha256(content).hexdigest()
        if old and same_rules and old["version"] == version:
            db.execute("UPDATE record SET stamp = ? WHERE key = ?", (stamp, old["key"]))
            continue
        if old:
            _remove(db, old["key"])
        if content is not None:
            _add(db, source.kind, source.parse(record_id, content), stamp, version)
    source.resolve(db)
    db.execute("INSERT OR REPLACE INTO source VALUES (?, ?, ?)", listing.summary)


def _add(db: Connection, kind: str, record: "IndexRecord", stamp: str, version: str) -> None:
    described = (record.id, record.type, record.path, record.title, record.ticket, record.status)
    key = db.execute(
        "INSERT INTO record VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (kind, *described, record.trust, record.stale_after, stamp, version, json.dumps(record.metadata)),
    ).lastrowid
    assert key is not None
    for position, section in enumerate(record.sections):
        section_key = db.execute(
            "INSERT INTO section VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (key, position, section.anchor, section.title, section.line, section.body),
        ).lastrowid
        db.executemany(
            "INSERT INTO passage VALUES (NULL, ?, ?, ?, ?)",
            ((key, section_key, *span) for span in spans(section.body)),
        )
    db.executemany(
        "INSERT INTO fact VALUES (NULL, ?, ?, ?, ?, ?, NULL, NULL)",
        ((key, fact.anchor, fact.relation, fact.target, fact.detail) for fact in record.facts),
    )
    _write_terms(db, key, None)


def _remove(db: Connection, key: int) -> None:
    _write_terms(db, key, "delete")
    for table in ("section", "passage", "fact"):
        db.execute(f"DELETE FROM {table} WHERE record = ?", (key,))
    db.execute("DELETE FROM record WHERE key = ?", (key,))


def _write_terms(db: Connection, key: int, command: str | None) -> None:
    path, title = db.execute("SELECT path, title FROM record WHERE key = ?", (key,)).fetchone()
    folder, _, name = without_suffix(path).rpartition("/")
    is_untitled = title in (path, without_suffix(path))
    names = searchable(name if is_untitled else f"{title} {name}"), searchable(folder)
    sections = {
        row["key"]: (searchable(row["title"]), row["body"])
        for row in db.execute("SELECT key, title, body FROM section WHERE record = ? ORDER BY key", (key,))
    }
    passages = [
        (passage, sections[section][0], searchable(sections[section][1][start:stop]))
        for passage, section, start, stop in db.execute(
            "SELECT key, section, start, stop FROM passage WHERE record = ? ORDER BY key", (key,)
        )
    ]
    headings = " ".join(heading for heading, _ in sections.values())
    opening = " ".join(body[:OPENING_LENGTH] for _, body in sections.values())[:OPENING_LENGTH]
    views = {
        "record_terms": [(key, headings, " ".join(body for _, _, body in passages))],
        "opening_terms": [(key, "", searchable(opening))],
        "passage_terms": passages,
    }
    for table, rows in views.items():
        db.executemany(
            f"INSERT INTO {table} ({table}, title, folder, rowid, heading, body) VALUES (?, ?, ?, ?, ?, ?)",
            ((command, *names, *row) for row in rows),
        )
