"""Find what is wrong with the documents as a whole."""

import re
from collections.abc import Iterator
from sqlite3 import Connection

from pdks_core.text import squash
from pdks_memory.documents.markdown import pieces

_FACTS = "fact JOIN document ON document.key = record"
_RULES = {
    "unresolved": f"""
        SELECT id || '#' || anchor, target FROM {_FACTS} WHERE relation = 'link' AND to_record IS NULL""",
    "unlinked": """
        SELECT id, ticket FROM document
        WHERE ticket IN (SELECT ticket FROM document GROUP BY ticket HAVING count(*) > 1)
        AND key NOT IN (SELECT record FROM fact WHERE relation = 'link')""",
    "untyped": """
        SELECT id, '' FROM document
        WHERE type IS NULL AND EXISTS (SELECT 1 FROM document WHERE type IS NOT NULL)""",
    "unresolved-supersession": f"""
        SELECT id, relation || ' ' || target FROM {_FACTS}
        WHERE relation IN ('supersedes', 'superseded-by') AND detail = 'rule' AND to_record IS NULL""",
}
_QUOTED = re.compile("\u201c([^\u201c\u201d]+)\u201d|\u300c([^\u300c\u300d]+)\u300d")
_QUOTE_LINE = re.compile(r"^[ \t]*>.*", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^[ \t]*>[ \t>]*", re.MULTILINE)


def violations(db: Connection) -> list[dict[str, str]]:
    found = {rule: sorted(map(tuple, db.execute(query))) for rule, query in _RULES.items()}
    found["unquoted"] = sorted(_unquoted(db))
    return [
        {"rule": rule, "id": id_, "detail": detail} for rule, rows in found.items() for id_, detail in rows
    ]


def _unquoted(db: Connection) -> Iterator[tuple[str, str]]:
    for newer, newer_id, older, older_id in db.execute(
        f"""SELECT DISTINCT record, document.id, to_record, old.id
        FROM {_FACTS} JOIN document AS old ON old.key = to_record
        WHERE relation = 'supersedes' AND detail = 'rule'"""
    ):
        older_text = _plain("\n".join(f"{title}\n{body}" for _, title, body in _sections(db, older)))
        if not any(quote and quote in older_text for quote in map(_plain, _quotations(db, newer))):
            yield newer_id, older_id


def _sections(db: Connection, document: int) -> list[tuple[str, str, str]]:
    return db.execute(
        "SELECT anchor, title, body FROM section WHERE record = ? ORDER BY ord", (document,)
    ).fetchall()


def _quotations(db: Connection, document: int) -> Iterator[str]:
    for anchor, _, body in _sections(db, document):
        yield from map("".join, _QUOTED.findall(body))
        if anchor:
            yield from _QUOTE_LINE.findall(body)


def _plain(markdown: str) -> str:
    visible = "".join(words for words, _ in pieces(_QUOTE_MARKS.sub("", markdown)))
    return squash(re.sub("[*_`~]", "", visible))
