"""Find precedent for a question, or for some code. Each result is one record, with its best passage."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, zip_longest
from pathlib import PurePosixPath
from sqlite3 import Connection
from typing import Any

from pdks_core.change import FileChange
from pdks_core.git.objects import Tree
from pdks_core.text import one_line, split_lines, well_formed
from pdks_memory.documents.source import DOCUMENT
from pdks_memory.precedent.fixes import defined_in
from pdks_memory.precedent.kinds import KINDS, TOUCHES
from pdks_memory.search import hits
from pdks_memory.search.lexical import SearchScope
from pdks_memory.search.query import SearchQuery, literal_query

Result = dict[str, Any]
Code = Mapping[str, Collection[str]]
"""Files, each with the symbols of interest in it."""

DEFAULT_LIMIT = 10
_SECTIONS_PER_RESULT, _LONGEST_PASSAGE, _MOST_GUESSES = 3, 600, 2
_SAYS_NOTHING_ALONE = re.compile(r"__\w+__|index|main|mod|lib|utils?|README")


def for_query(db: Connection, text: str, limit: int, weights: Mapping[str, float]) -> list[Result]:
    found = hits.search(db, text, SearchScope(KINDS, weights), limit * _SECTIONS_PER_RESULT)
    return list(islice(_one_for_each_record(db, found), limit))


def for_code(db: Connection, code: Code, limit: int) -> list[Result]:
    """Return precedent for this code. The kinds take turns, so that commits do not crowd out a dismissal."""
    code = {well_formed(path): symbols for path, symbols in code.items()}
    touching = _touching(db, code)
    by_kind = [[_whole(db, key) for key in touching.get(kind, [])[:limit]] for kind in KINDS]
    turns = zip_longest(*by_kind, _documents_about(db, code, limit))
    return [result for turn in turns for result in turn if result][:limit]


def changed_code(changes: Iterable[FileChange], base: Tree) -> Code:
    code: dict[str, set[str]] = {}
    for change in changes:
        before = split_lines(base.text(change.old_path) or "") if change.old_path else []
        symbols = set()
        for hunk in change.hunks:
            above = map(defined_in, reversed(before[: hunk.old_start - (not hunk.removed)]))
            symbols |= {next(filter(None, above), ""), *map(defined_in, hunk.removed + hunk.added)}
        code |= dict.fromkeys(change.paths, symbols - {""})
    return code


def _touching(db: Connection, code: Code) -> dict[str, list[int]]:
    """Return the records about this code, by kind.

    Those about one of the symbols come first, then those about few files, then the newest.
    """
    rows = db.execute(
        """SELECT kind, record.key, target, detail,
            (SELECT count(*) > 5 FROM fact AS other WHERE other.record = record.key) AS is_sweeping
        FROM fact JOIN record ON record.key = fact.record
        WHERE relation = ? AND target IN (SELECT value FROM json_each(?))
        ORDER BY julianday(json_extract(metadata, '$.at')) DESC, id""",
        (TOUCHES, json.dumps(list(code))),
    ).fetchall()
    rows.sort(
        key=lambda row: (set(row["detail"].split()).isdisjoint(code[row["target"]]), row["is_sweeping"])
    )
    return {kind: list(dict.fromkeys(row["key"] for row in rows if row["kind"] == kind)) for kind in KINDS}


def _documents_about(db: Connection, code: Code, limit: int) -> list[Result]:
    """Return the documents that name one of the files, then a few that only share a name with the code."""
    paths = list(map(PurePosixPath, code))
    names = ["/".join(path.parts[-2 if _SAYS_NOTHING_ALONE.fullmatch(path.stem) else -1 :]) for path in paths]
    words = {*(path.stem for path in paths), *(symbol for symbols in code.values() for symbol in symbols)}
    telling = sorted(word for word in words if not _SAYS_NOTHING_ALONE.fullmatch(word))

    def documents(query: SearchQuery) -> Iterator[Result]:
        found = (
            hits.answer(db, query, SearchScope((DOCUMENT,)), limit * _SECTIONS_PER_RESULT)
            if query.terms
            else []
        )
        return (result for result in _one_for_each_record(db, found) if result["path"] not in code)

    naming = {result["path"]: result for result in documents(literal_query(names))}
    guesses = (result for result in documents(literal_query(telling)) if result["path"] not in naming)
    return [*naming.values(), *islice(guesses, _MOST_GUESSES)]


def _one_for_each_record(db: Connection, found: list[Result]) -> Iterator[Result]:
    best: dict[tuple[str, str], Result] = {}
    for hit in found:
        best.setdefault((hit["kind"], hit["conceptId"]), hit)
    for (kind, record_id), hit in best.items():
        if kind == DOCUMENT:
            named = {"kind": kind, "id": record_id, "path": hit["path"], "title": hit["docTitle"]}
            yield named | {key: hit[key] for key in ("passage", "line", "status", "supersededBy")}
        else:
            row = db.execute("SELECT key FROM record WHERE kind = ? AND id = ?", (kind, record_id)).fetchone()
            yield _whole(db, row["key"])


def _whole(db: Connection, key: int) -> Result:
    row = db.execute(
        """SELECT kind, id, path, record.title, body, metadata
        FROM record JOIN section ON section.record = record.key WHERE record.key = ?""",
        (key,),
    ).fetchone()
    named = {name: row[name] for name in ("kind", "id", "path", "title")}
    return {**named, "passage": one_line(row["body"], _LONGEST_PASSAGE), **json.loads(row["metadata"])}
