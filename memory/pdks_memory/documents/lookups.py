"""Answer `show`, `stats`, `obligations` and `supersession`, as their JSON."""

import json
from sqlite3 import Connection, Row
from typing import Any

from pdks_core.errors import PdksError

Json = dict[str, Any]

_LINKS = """
SELECT origin.id || '#' || anchor AS "from", target, goal.id || coalesce('#' || to_anchor, '') AS "to"
FROM fact JOIN document AS origin ON origin.key = record LEFT JOIN record AS goal ON goal.key = to_record
WHERE relation = 'link' AND {} ORDER BY 1, 2
"""
_CHAIN = """
WITH RECURSIVE step (newer, older) AS (
    SELECT newer, older FROM supersession WHERE {near} = ?
    UNION SELECT next.newer, next.older FROM supersession AS next JOIN step ON next.{near} = step.{far}
)
SELECT new.id, old.id FROM step JOIN record AS new ON new.key = newer JOIN record AS old ON old.key = older
"""
_ISOLATED = """
SELECT count(*) FROM document WHERE NOT EXISTS (
    SELECT 1 FROM fact WHERE record = document.key AND +relation = 'link' AND to_record != record
    UNION ALL SELECT 1 FROM fact WHERE to_record = document.key AND +relation = 'link' AND to_record != record
    UNION ALL SELECT 1 FROM record WHERE ticket = document.ticket
        AND +kind = 'document' AND key != document.key
)
"""


def show(db: Connection, wanted: str) -> Json:
    if document := _find(db, wanted):
        return _whole(db, document)
    # A file's name may hold a `#` too.
    for at in (at for at, character in enumerate(wanted) if character == "#"):
        if (document := _find(db, wanted[:at])) and (section := _part(db, document, wanted[at + 1 :])):
            return section
    raise _unknown(wanted)


def document_count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM document").fetchone()[0])


def stats(db: Connection) -> Json:
    links = "SELECT count(*) FROM fact JOIN document ON document.key = record WHERE relation = 'link'"
    counts = {
        "sections": "SELECT count(*) FROM section JOIN document ON document.key = record",
        "links": links,
        "unresolved": f"{links} AND to_record IS NULL",
        "isolated": _ISOLATED,
    }
    return {"documents": document_count(db)} | {
        name: db.execute(query).fetchone()[0] for name, query in counts.items()
    }


def obligations(db: Connection, key: str) -> Json:
    rows = db.execute(
        """SELECT target AS "key", id || '#' || anchor AS sectionId, document.title AS docTitle,
            section.title AS sectionTitle, detail AS text
        FROM fact JOIN section USING (record, anchor) JOIN document ON document.key = record
        WHERE relation = 'obligation' AND target = ? ORDER BY sectionId, fact.key""",
        (key,),
    )
    return {"obligations": [dict(row) for row in rows]}


def supersession(db: Connection, wanted: str) -> Json:
    if not (document := _find(db, wanted)):
        raise _unknown(wanted)
    pairs = {
        tuple(row)
        for near, far in (("older", "newer"), ("newer", "older"))
        for row in db.execute(_CHAIN.format(near=near, far=far), (document["key"],))
    }
    return {"supersession": [{"newer": newer, "older": older} for newer, older in sorted(pairs)]}


def _find(db: Connection, document_id: str) -> Row | None:
    found: Row | None = db.execute("SELECT * FROM document WHERE id = ?", (document_id,)).fetchone()
    return found


def _unknown(wanted: str) -> PdksError:
    fix = "(An id is a path, without `.md` if it has that, as `pdks memory search` prints it.)"
    return PdksError(f"unknown memory id: {wanted}", fix)


def _whole(db: Connection, document: Row) -> Json:
    key = document["key"]
    sections = db.execute(
        "SELECT ? || '#' || anchor AS id, ord, title, body FROM section WHERE record = ? ORDER BY ord",
        (document["id"], key),
    )
    related = db.execute(
        "SELECT id FROM document WHERE ticket = ? AND key != ? ORDER BY id", (document["ticket"], key)
    )
    return {
        "id": document["id"],
        "title": document["title"],
        "metadata": json.loads(document["metadata"]),
        "sections": [dict(row) for row in sections],
        "links": _links(db, "record = ?", "to_record = ?", key),
        "related": [row["id"] for row in related],
    }


def _part(db: Connection, document: Row, anchor: str) -> Json | None:
    place = document["key"], anchor
    section = db.execute("SELECT * FROM section WHERE record = ? AND anchor = ?", place).fetchone()
    if section is None:
        return None
    return {
        "id": f"{document['id']}#{anchor}",
        "conceptId": document["id"],
        "docTitle": document["title"],
        "sectionTitle": section["title"],
        "body": section["body"],
        "ord": section["ord"],
        "links": _links(db, "record = ? AND anchor = ?", "to_record = ? AND to_anchor = ?", *place),
    }


def _links(db: Connection, leaving: str, arriving: str, *place: object) -> Json:
    return {
        direction: [dict(row) for row in db.execute(_LINKS.format(condition), place)]
        for direction, condition in (("out", leaving), ("in", arriving))
    }
