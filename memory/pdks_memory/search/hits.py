"""Search from end to end: rank, then describe each section that was found."""

import time
from collections.abc import Callable
from sqlite3 import Connection, Row
from typing import Any

from pdks_core.text import squash
from pdks_memory.search import lexical
from pdks_memory.search.excerpts import best_spans
from pdks_memory.search.lexical import LexicalMatch, SearchScope
from pdks_memory.search.query import SearchQuery, parse_query

DEFAULT_LIMIT = 20

Reranker = Callable[[Connection, str, SearchScope, list[LexicalMatch]], list[LexicalMatch]]


def search(
    db: Connection, text: str, scope: SearchScope, limit: int = DEFAULT_LIMIT, rerank: Reranker | None = None
) -> list[dict[str, Any]]:
    return answer(db, lexical.with_prefixes(db, parse_query(text)), scope, limit, rerank)


def answer(
    db: Connection, query: SearchQuery, scope: SearchScope, limit: int, rerank: Reranker | None = None
) -> list[dict[str, Any]]:
    # Retired records go last among the best, not among all: behind every weak match none would be seen.
    best = max(limit, DEFAULT_LIMIT)
    matches = lexical.rank(db, query, scope, best)
    if rerank and query.terms:
        matches = rerank(db, query.text, scope, matches)
    found = [(match, _row(db, match), _successors(db, match.record)) for match in matches[:best]]
    found = sorted(found, key=lambda entry: entry[1]["status"] == "deprecated" or bool(entry[2]))[:limit]
    excerpts = best_spans(query, [row["body"][row["start"] : row["stop"]] for _, row, _ in found])
    return [_hit(*entry, excerpt) for entry, excerpt in zip(found, excerpts, strict=True)]


def _row(db: Connection, match: LexicalMatch) -> Row:
    row: Row = db.execute(
        """SELECT kind, id, path, record.title, status, trust, stale_after,
            anchor, section.title AS heading, line, body, start, stop
        FROM passage JOIN section ON section.key = section JOIN record ON record.key = passage.record
        WHERE passage.key = ?""",
        (match.passage,),
    ).fetchone()
    return row


def _successors(db: Connection, record: int) -> list[str]:
    rows = db.execute(
        "SELECT id FROM record WHERE key IN (SELECT newer FROM supersession WHERE older = ?) ORDER BY id",
        (record,),
    )
    return [row["id"] for row in rows]


def _hit(match: LexicalMatch, row: Row, successors: list[str], excerpt: tuple[int, int]) -> dict[str, Any]:
    start, stop = (row["start"] + offset for offset in excerpt)
    return {
        "id": f"{row['id']}#{row['anchor']}",
        "conceptId": row["id"],
        "docTitle": row["title"],
        "sectionTitle": row["heading"],
        "status": row["status"],
        "trust": row["trust"],
        "stale": row["stale_after"] is not None and row["stale_after"] <= time.time(),
        "matchPath": match.match_path,
        "supersededBy": successors,
        "kind": row["kind"],
        "path": row["path"],
        "line": row["line"] + row["body"].count("\n", 0, start),
        "passage": squash(row["body"][start:stop]),
    }
