"""Rank by stemmed BM25, summed over a whole record, its opening and a passage.

The whole record's score picks the candidates.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from sqlite3 import Connection
from typing import NamedTuple

from pdks_memory.search.query import SearchQuery, Term

_FEWEST_RECORDS = 100
_SHORT_WORD = 3
# Each further section of one record counts this much less, so that one record does not fill the list.
_REPEAT = 0.7
# By column: title, folder, heading, body. Weights under 1 let repeats count for longer, as in a long text.
_RECORD_SCORE = "-bm25(record_terms, 2, 0.4, 0.8, 0.4)"
_OPENING_SCORE = "-bm25(opening_terms, 2, 1, 1, 1)"
_PASSAGE_SCORE = "-bm25(passage_terms)"
# The `+` makes it one scan. With a seek for each row, FTS5 would count each term's rows every time.
_AMONG = "+rowid IN (SELECT value FROM json_each(?))"


class SearchScope(NamedTuple):
    """The kinds of record to search, and the weights that adjust their scores."""

    kinds: tuple[str, ...]
    weights: Mapping[str, float] = {}
    """Added to the score, by the record's type."""


class LexicalMatch(NamedTuple):
    """A section that matched, by its best passage. The numbers are keys of the index."""

    record: int
    section: int
    passage: int
    match_path: str = "or"


def with_prefixes(db: Connection, query: SearchQuery) -> SearchQuery:
    """Return the query, with each word that no record holds taken for the start of one."""

    def is_unknown(term: Term) -> bool:
        is_word = len(term.phrase) >= _SHORT_WORD and term.covers == {term.phrase} and " " not in term.phrase
        known = "SELECT 1 FROM record_terms(?) LIMIT 1"
        return is_word and not db.execute(known, (term.expression,)).fetchone()

    return query._replace(terms=[term._replace(is_prefix=is_unknown(term)) for term in query.terms])


def rank(db: Connection, query: SearchQuery, scope: SearchScope, wanted: int) -> list[LexicalMatch]:
    """Return the matches, best first: at least `wanted`, if that many sections match."""
    if not query.terms:
        return _holding(db, query.text, scope, wanted) if query.text else []
    records = _best_records(db, query, scope, max(wanted, _FEWEST_RECORDS))
    homes = {
        passage: (record, section)
        for passage, record, section in db.execute(
            "SELECT key, record, section FROM passage WHERE record IN (SELECT value FROM json_each(?))",
            (json.dumps(list(records)),),
        )
    }
    scores: dict[int, float] = defaultdict(float)
    covered: dict[int, set[str]] = defaultdict(set)
    candidates = json.dumps(list(homes))
    for term in query.terms:
        for passage, score in db.execute(
            f"SELECT rowid, {_PASSAGE_SCORE} FROM passage_terms(?) WHERE {_AMONG}",
            (term.expression, candidates),
        ):
            scores[passage] += score
            covered[homes[passage][1]] |= term.covers

    words, whole = query.words, "like" if any(map(_is_loose, query.terms)) else "and"
    ranked = {}
    earlier: dict[int, int] = defaultdict(int)
    for passage in sorted(scores, key=lambda passage: (-scores[passage], passage)):
        record, section = homes[passage]
        # A small part of a name, such as `term` of `no-such-term-491`, is no match of the name.
        is_chance = query.is_one_name and 2 * len(covered[section]) < len(words)
        if section not in ranked and not is_chance:
            record_score, record_id = records[record]
            score = (record_score + scores[passage]) * _REPEAT ** earlier[record]
            has_all = covered[section] == words
            order = not (has_all and query.is_keywords), -score, record_id, passage
            ranked[section] = order, LexicalMatch(record, section, passage, whole if has_all else "or")
            earlier[record] += 1
    return [match for _, match in sorted(ranked.values(), key=lambda entry: entry[0])]


def _is_loose(term: Term) -> bool:
    return term.is_prefix or (term.covers == {term.phrase} and len(term.phrase) < _SHORT_WORD)


def _best_records(
    db: Connection, query: SearchQuery, scope: SearchScope, limit: int
) -> dict[int, tuple[float, str]]:
    # BM25 gives no weight to a term that half the records hold, and those are the slow ones to score.
    half = db.execute("SELECT count(*) / 2 FROM record").fetchone()[0]
    beyond_half = "SELECT 1 FROM record_terms(?) LIMIT 1 OFFSET ?"
    rare = [term for term in query.terms if not db.execute(beyond_half, (term.expression, half)).fetchone()]
    can_skip = 0 < len(rare) < len(query.terms) and not scope.weights
    best = _scored_as_wholes(db, query._replace(terms=rare), scope, limit) if can_skip else {}
    if len(best) < limit:
        best = _scored_as_wholes(db, query, scope, limit)
    for key, score in db.execute(
        f"SELECT rowid, {_OPENING_SCORE} FROM opening_terms(?) WHERE {_AMONG}",
        (query.expression, json.dumps(list(best))),
    ):
        best[key] = best[key][0] + score, best[key][1]
    return best


def _scored_as_wholes(
    db: Connection, query: SearchQuery, scope: SearchScope, limit: int
) -> dict[int, tuple[float, str]]:
    weight = (
        "(SELECT total(value) FROM json_each(:weights) WHERE key = record.type)" if scope.weights else "0"
    )
    rows = db.execute(
        f"""SELECT record.key, {_RECORD_SCORE} + {weight} AS score, id
        FROM record_terms(:terms) CROSS JOIN record ON record.key = record_terms.rowid
        WHERE kind IN (SELECT value FROM json_each(:kinds)) ORDER BY score DESC, id LIMIT :limit""",
        {
            "terms": query.expression,
            "kinds": json.dumps(scope.kinds),
            "weights": json.dumps(dict(scope.weights)),
            "limit": limit,
        },
    )
    return {key: (score, record_id) for key, score, record_id in rows}


def _holding(db: Connection, signs: str, scope: SearchScope, limit: int) -> list[LexicalMatch]:
    """Scan the text for signs such as `=>` or `*`, for which the index has no terms."""
    rows = db.execute(
        """SELECT record.key, section.key, max(passage.key)
        FROM record JOIN section ON section.record = record.key
        JOIN passage ON passage.record = record.key AND passage.section = section.key
        WHERE kind IN (SELECT value FROM json_each(:kinds))
        AND instr(body || ' ' || section.title, :signs) AND start < max(instr(body, :signs), 1)
        GROUP BY id, ord ORDER BY id, ord LIMIT :limit""",
        {"kinds": json.dumps(scope.kinds), "signs": signs, "limit": limit},
    )
    return [LexicalMatch(record, section, passage, "like") for record, section, passage in rows]
