"""Assemble a project's memory from its root and its config. Each answer is the JSON of its command."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from pdks_core.errors import PdksError
from pdks_core.redaction import Redactor
from pdks_core.text import well_formed
from pdks_memory.documents import lookups
from pdks_memory.documents.source import DOCUMENT, Documents
from pdks_memory.index.store import Index
from pdks_memory.lessons.lookups import with_lessons_linted, with_stale_marked
from pdks_memory.search import hits
from pdks_memory.search.lexical import SearchScope
from pdks_memory.usage import UsageLog
from polydeukes.precedent.kept_settings import KeptSettings

if TYPE_CHECKING:
    from pdks_memory.semantic.ranking import SemanticRanking
    from pdks_memory.settings import MemorySettings
    from polydeukes.precedent.asking import Precedents

Json = dict[str, Any]

LARGEST_LIMIT = 2**53 - 1


def ingest(root: Path) -> int:
    """Bring the index up to date, and return how many documents it then holds."""
    return Memory(root).ingest()


def search(root: Path, query: str, limit: int | None = None) -> Json:
    return Memory(root).search(query, limit)


class Memory:
    """One project's index, with a method for each `pdks memory` command."""

    def __init__(self, root: Path, tell: Callable[[str], None] = lambda progress: None) -> None:
        if not root.is_dir():
            raise PdksError(f"{root} is not a folder.", "Name the project's root.")
        self.root, self._tell, self._kept = root, tell, KeptSettings(root)
        self._warnings: list[str] = []
        self.index = Index(root, [Documents(root, self._kept, self._warn)])

    @property
    def settings(self) -> "MemorySettings":
        return self._kept.whole

    def ingest(self, *, rebuild: bool = False) -> int:
        self.index.ingest(rebuild=rebuild)
        if self.index.path.with_stem("precedent").exists():
            self.precedents().index.ingest(rebuild=rebuild)
        if self.settings.ranking == "semantic":
            self.index.read(self._semantic_ranking().embed_openings)
        return self.index.read(lookups.document_count)

    def search(self, query: str, limit: int | None = None, *, semantic: bool | None = None) -> Json:
        _check_limit(limit)
        use_models = self._kept.ranking == "semantic" if semantic is None else semantic
        rerank = self._semantic_ranking() if use_models else None
        scope, most = SearchScope((DOCUMENT,), self._kept.weights), limit or hits.DEFAULT_LIMIT
        answer = self._dated(lambda db: {"results": hits.search(db, query, scope, most, rerank)})
        answer["results"] = with_stale_marked(str(self.root), answer["results"])
        found = (hit["id"] for hit in answer["results"])
        UsageLog(self.root, Redactor(os.environ)).append("search", query, found)
        return answer | ({"warnings": list(self._warnings)} if self._warnings else {})

    def precedents(self, limit: int | None = None) -> "Precedents":
        from polydeukes.precedent.asking import Precedents

        _check_limit(limit)
        return Precedents(self.root, self.settings, limit)

    def show(self, wanted: str) -> Json:
        return self.index.read(lambda db: lookups.show(db, well_formed(wanted)))

    def lint(self) -> Json:
        from pdks_memory.documents.lint import violations

        return self._dated(lambda db: {"violations": with_lessons_linted(str(self.root), violations(db))})

    def stats(self) -> Json:
        return self._dated(lookups.stats)

    def obligations(self, key: str) -> Json:
        if not self.settings.obligations:
            raise PdksError("No obligation rule is configured.", "Add one under `memory.obligations`.")
        return self._dated(lambda db: lookups.obligations(db, well_formed(key)))

    def supersession(self, document: str) -> Json:
        return self._dated(lambda db: lookups.supersession(db, well_formed(document)))

    def _warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)
            self._tell(f"pdks memory: {warning}")

    def _dated(self, question: Callable[[Connection], Json]) -> Json:
        def answer(db: Connection) -> Json:
            moment = datetime.fromtimestamp(self.index.ingested_at(db), UTC)
            return {
                "ingestedAt": moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                **question(db),
            }

        return self.index.read(answer)

    def _semantic_ranking(self) -> "SemanticRanking":
        try:
            from pdks_memory.semantic.ranking import SemanticRanking

            return SemanticRanking(self.root, self.settings.models, self._tell)
        except ImportError as error:
            fix = "Install polydeukes with its `semantic` extra, or search with --lexical."
            raise PdksError(f"Semantic ranking needs {error.name}, which cannot be loaded.", fix) from None


def _check_limit(limit: int | None) -> None:
    if limit is not None and not 1 <= limit <= LARGEST_LIMIT:
        raise PdksError(f"The limit is {limit}.", f"Give a number from 1 to {LARGEST_LIMIT}.")
