"""Find precedent for a question, or for some code. Each result is one record, with its best passage."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import PurePosixPath
from sqlite3 import Connection, Row

from pdks_core.text import one_line, well_formed
from pdks_memory.documents.source import DOCUMENT
from pdks_memory.precedent.kinds import DISMISSAL, FINDING, INDEXED_KINDS, LONGEST_PASSAGE, TOUCHES, Result
from pdks_memory.search import hits
from pdks_memory.search.lexical import SearchScope
from pdks_memory.search.query import literal_query

DEFAULT_LIMIT = 10
_SECTIONS_PER_RESULT, _MOST_GUESSES = 3, 2
_SAYS_NOTHING_ALONE = re.compile(r"__\w+__|index|main|mod|lib|utils?|README")


def in_turns(*rankings: Iterable[Result]) -> list[Result]:
    """Merge rankings so that no kind crowds out another."""
    return [result for turn in zip_longest(*rankings) for result in turn if result]


def for_query(db: Connection, text: str, limit: int, weights: Mapping[str, float]) -> list[Result]:
    found = hits.search(db, text, SearchScope(INDEXED_KINDS, weights), limit * _SECTIONS_PER_RESULT)
    return list(islice(_one_for_each_record(db, found), limit))


def for_files(db: Connection, paths: Sequence[str], commits: list[Result], limit: int) -> list[Result]:
    paths = list(map(well_formed, paths))
    rows = _touching(db, paths)
    dismissals, findings = (
        [_whole(db, row["key"]) for row in rows if row["kind"] == kind][:limit]
        for kind in (DISMISSAL, FINDING)
    )
    return in_turns(dismissals, findings, commits, _documents_about(db, paths, limit))[:limit]


def in_function(db: Connection, path: str, symbol: str) -> list[Result]:
    """Return the dismissals and findings in a function, newest first."""
    rows = _touching(db, [well_formed(path)])
    return [_whole(db, row["key"]) for row in rows if row["detail"].split() == symbol.split(".")]


def passages_naming(db: Connection, name: str, limit: int) -> list[Result]:
    """Return the best passages of documents that hold the name's words, each with its `heading`."""
    found = _search_documents(db, [name], limit)
    return [_document(hit) | {"heading": hit["sectionTitle"]} for hit in found]


def _touching(db: Connection, paths: Sequence[str]) -> list[Row]:
    return db.execute(
        """SELECT kind, record.key, detail FROM fact JOIN record ON record.key = fact.record
        WHERE relation = ? AND kind IN (?, ?) AND target IN (SELECT value FROM json_each(?))
        ORDER BY julianday(json_extract(metadata, '$.at')) DESC, id""",
        (TOUCHES, DISMISSAL, FINDING, json.dumps(paths)),
    ).fetchall()


def _documents_about(db: Connection, files: Sequence[str], limit: int) -> list[Result]:
    """Return the documents that name one of the files, then a few that only share a name with one."""
    paths = list(map(PurePosixPath, files))
    names = ["/".join(path.parts[-2 if _SAYS_NOTHING_ALONE.fullmatch(path.stem) else -1 :]) for path in paths]
    stems = sorted({path.stem for path in paths if not _SAYS_NOTHING_ALONE.fullmatch(path.stem)})

    def documents(wanted: list[str]) -> Iterator[Result]:
        found = _search_documents(db, wanted, limit * _SECTIONS_PER_RESULT)
        return (result for result in _one_for_each_record(db, found) if result["path"] not in files)

    naming = {result["path"]: result for result in documents(names)}
    guesses = (result for result in documents(stems) if result["path"] not in naming)
    return [*naming.values(), *islice(guesses, _MOST_GUESSES)]


def _search_documents(db: Connection, names: list[str], limit: int) -> list[Result]:
    query = literal_query(names)
    return hits.answer(db, query, SearchScope((DOCUMENT,)), limit) if query.terms else []


def _document(hit: Result) -> Result:
    named = {"kind": DOCUMENT, "id": hit["conceptId"], "path": hit["path"], "title": hit["docTitle"]}
    return named | {key: hit[key] for key in ("passage", "line", "status", "supersededBy")}


def _one_for_each_record(db: Connection, found: list[Result]) -> Iterator[Result]:
    best: dict[tuple[str, str], Result] = {}
    for hit in found:
        best.setdefault((hit["kind"], hit["conceptId"]), hit)
    for (kind, record_id), hit in best.items():
        if kind == DOCUMENT:
            yield _document(hit)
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
    return {**named, "passage": one_line(row["body"], LONGEST_PASSAGE), **json.loads(row["metadata"])}
