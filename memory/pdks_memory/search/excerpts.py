"""Choose the few lines of a passage that best show why it matched."""

import sqlite3
from contextlib import closing

from pdks_memory.index.passages import spans
from pdks_memory.index.terms import TOKENIZER, searchable
from pdks_memory.search.query import SearchQuery

_LENGTH = 300


def best_spans(query: SearchQuery, passages: list[str]) -> list[tuple[int, int]]:
    """Return one span for each passage: its start, if only a title or the meaning matched."""
    pieces = [(number, span) for number, text in enumerate(passages) for span in spans(text, _LENGTH)]
    texts = [passages[number][start:stop] for number, (start, stop) in pieces]
    if query.terms:
        matching = _matching(query, texts)
    else:
        matching = [at for at, text in enumerate(texts) if query.text in text]
    best: dict[int, tuple[int, int]] = {}
    for number, span in [*(pieces[at] for at in matching), *pieces]:
        best.setdefault(number, span)
    return [best[number] for number in range(len(passages))]


def _matching(query: SearchQuery, texts: list[str]) -> list[int]:
    """Ask SQLite which texts match, so that words are stemmed as they were in the search."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"""CREATE VIRTUAL TABLE piece USING fts5(text, content='', tokenize="{TOKENIZER}")""")
        db.executemany("INSERT INTO piece (rowid, text) VALUES (?, ?)", enumerate(map(searchable, texts)))
        rows = db.execute("SELECT rowid FROM piece(?) ORDER BY bm25(piece), rowid", (query.expression,))
        return [at for (at,) in rows]
