"""The tables. Raise FORMAT with any change to them, to the terms or to how a record is parsed."""

import sqlite3
import unicodedata

from pdks_core.errors import PdksError
from pdks_memory.index.terms import TOKENIZER

FORMAT = 4
# A row leaves a contentless table by repeating its terms, so both must be cut by the same tables.
EDITION = f"{FORMAT} unicode {unicodedata.unidata_version} sqlite {sqlite3.sqlite_version}"

_TERMS = f"""fts5(title, folder, heading, body, content='', tokenize="{TOKENIZER}")"""
_TABLES = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE meta (edition TEXT, ingested_at REAL, seal INTEGER);
INSERT INTO meta VALUES ('{EDITION}', 0, 0);
CREATE TABLE source (kind TEXT PRIMARY KEY, rules TEXT, listing TEXT);
CREATE TABLE record (
    key INTEGER PRIMARY KEY, kind TEXT, id TEXT, type TEXT, path TEXT, title TEXT, ticket TEXT,
    status TEXT, trust TEXT, stale_after REAL, stamp TEXT, version TEXT, metadata TEXT, UNIQUE (kind, id)
);
CREATE INDEX record_by_ticket ON record (ticket) WHERE ticket IS NOT NULL;
CREATE TABLE section (
    key INTEGER PRIMARY KEY, record INTEGER, ord INTEGER, anchor TEXT, title TEXT, line INTEGER, body TEXT
);
CREATE INDEX section_by_record ON section (record, anchor);
CREATE TABLE passage (key INTEGER PRIMARY KEY, record INTEGER, section INTEGER, start INTEGER, stop INTEGER);
CREATE INDEX passage_by_record ON passage (record);
CREATE TABLE fact (
    key INTEGER PRIMARY KEY, record INTEGER, anchor TEXT, relation TEXT, target TEXT, detail TEXT,
    to_record INTEGER, to_anchor TEXT
);
CREATE INDEX fact_by_record ON fact (record);
CREATE INDEX fact_by_target ON fact (relation, target);
CREATE INDEX fact_by_end ON fact (to_record) WHERE to_record IS NOT NULL;
CREATE VIEW document AS SELECT * FROM record WHERE kind = 'document';
CREATE VIEW supersession (newer, older) AS
    SELECT record, to_record FROM fact WHERE relation = 'supersedes' AND to_record IS NOT NULL
    UNION ALL SELECT to_record, record FROM fact WHERE relation = 'superseded-by' AND to_record IS NOT NULL;
CREATE VIRTUAL TABLE record_terms USING {_TERMS};
CREATE VIRTUAL TABLE opening_terms USING {_TERMS};
CREATE VIRTUAL TABLE passage_terms USING {_TERMS};
"""


def create_tables(db: sqlite3.Connection) -> None:
    if not db.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0]:
        raise PdksError("This Python's SQLite has no FTS5.", "Use a Python from python.org or from uv.")
    db.executescript(_TABLES)
