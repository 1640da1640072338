"""Add candidates that share no word with the question by embeddings, then rerank with a cross-encoder."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from sqlite3 import Connection

from pdks_core.text import squash
from pdks_memory.index.passages import OPENING_LENGTH
from pdks_memory.search.lexical import LexicalMatch, SearchScope
from pdks_memory.semantic.models import Numbers, load_model
from pdks_memory.semantic.vectors import embed_all
from pdks_memory.settings import ModelSettings

_CANDIDATES, _REREAD = 50, 15
_FUSION_CONSTANT = 10
_ADDRESS = re.compile(r"(?m)^\[[^\]\n]+\]: .*|\]\([^()\s]*\)|https?://\S+")
_PASSAGES = """
SELECT passage.record, section, passage.key, kind, path, record.title, section.title AS heading,
    substr(body, start + 1, stop - start) AS text
FROM passage JOIN section ON section.key = section JOIN record ON record.key = passage.record
"""
_OPENINGS = f"""{_PASSAGES} WHERE passage.key IN (
    SELECT key FROM (
        SELECT key, sum(stop - start) OVER (PARTITION BY record ORDER BY key) - (stop - start) AS before
        FROM passage
    ) WHERE before < {OPENING_LENGTH}
) ORDER BY kind, id, passage.key"""


class SemanticRanking:
    """Ranks a search's results with the two models."""

    def __init__(self, root: Path, names: ModelSettings, tell: Callable[[str], None]) -> None:
        self._root, self._tell = root, tell
        self._embedder, self._reranker = load_model(names.embedding, root), load_model(names.reranker, root)

    def embed_openings(self, db: Connection) -> tuple[list[tuple[str, LexicalMatch]], Numbers | None]:
        passages, texts = [], []
        for row in db.execute(_OPENINGS):
            passages.append((row["kind"], LexicalMatch(row["record"], row["section"], row["key"])))
            texts.append(_reading(*row[4:]))
        return passages, embed_all(self._root, self._embedder, texts, self._tell) if texts else None

    def __call__(
        self, db: Connection, question: str, scope: SearchScope, lexical: list[LexicalMatch]
    ) -> list[LexicalMatch]:
        by_words, by_meaning = _best_of_each(lexical), _best_of_each(self._nearest(db, question, scope))
        candidates = fused(by_words, by_meaning)
        scored = {
            match: self._relevance(db, question, match)
            for record in candidates[:_REREAD]
            for match in _distinct(by_words.get(record), by_meaning.get(record))
        }
        by_reading = _best_of_each(sorted(scored, key=lambda match: -scored[match]))
        best = by_meaning | by_words | by_reading
        leading = [best[record] for record in fused(by_reading, candidates)]
        paths = {match.section: match.match_path for match in lexical}
        sections = {match.section for match in leading}
        return [
            *(LexicalMatch(m.record, m.section, m.passage, paths.get(m.section, "or")) for m in leading),
            *(match for match in lexical if match.section not in sections),
        ]

    def _nearest(self, db: Connection, question: str, scope: SearchScope) -> Iterable[LexicalMatch]:
        passages, vectors = self.embed_openings(db)
        if vectors is None:
            return []
        nearest = (-(vectors @ self._embedder.embed(question))).argsort(kind="stable")
        return (passages[at][1] for at in nearest if passages[at][0] in scope.kinds)

    def _relevance(self, db: Connection, question: str, match: LexicalMatch) -> float:
        row = db.execute(f"{_PASSAGES} WHERE passage.key = ?", (match.passage,)).fetchone()
        return self._reranker.relevance(question, _reading(*row[4:]))


def fused(*rankings: Iterable[int]) -> list[int]:
    """Merge rankings by reciprocal rank fusion."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for place, record in enumerate(ranking, 1):
            scores[record] += 1 / (_FUSION_CONSTANT + place)
    return sorted(scores, key=lambda record: -scores[record])


def _best_of_each(matches: Iterable[LexicalMatch]) -> dict[int, LexicalMatch]:
    best: dict[int, LexicalMatch] = {}
    for match in matches:
        best.setdefault(match.record, match)
        if len(best) == _CANDIDATES:
            break
    return best


def _distinct(*matches: LexicalMatch | None) -> Iterable[LexicalMatch]:
    return {match.passage: match for match in matches if match}.values()


def _reading(path: str, title: str, heading: str, text: str) -> str:
    """Return a passage as a model sees it: under its titles, and without addresses."""
    if path in (title, f"{title}.md"):
        title = re.sub(r"^[0-9]+|[-_]", " ", title.rpartition("/")[2])
    return squash(f"{title}. {heading}: {_ADDRESS.sub(' ', text)}")
