"""The precedent that the agents of verify are given, and can search."""

import re
import sqlite3
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from sqlite3 import Connection

from pdks_core.errors import PdksError
from pdks_core.redaction import Redactor
from pdks_core.snapshot import Snapshot
from pdks_memory.documents.committed import CommittedDocuments
from pdks_memory.index.store import Index
from pdks_memory.precedent import lookups
from pdks_memory.precedent.commits import Commits
from pdks_memory.precedent.kinds import COMMIT
from pdks_memory.precedent.lookups import Result
from pdks_memory.settings import MemorySettings
from pdks_memory.text_forms import precedent_text
from pdks_memory.usage import UsageLog
from pdks_verify.agents.scope import ReadableFiles
from pdks_verify.protocols import PastRecord
from polydeukes.precedent.archive import Archive
from polydeukes.precedent.sources import Dismissals, FindingSource

_MOST_RECORDS = 6
_MOST_CHARACTERS = 6000


class ReviewPrecedent:
    """Documents and commits are base's, and the change's own findings are left out.

    So a change cannot write its reviewer's precedent, and a rerun asks what is already cached.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        settings: MemorySettings,
        scope: ReadableFiles,
        redact: Redactor,
        archive: Archive,
        own_verdicts: Collection[str],
    ) -> None:
        self._snapshot, self._settings, self._scope, self._redact = snapshot, settings, scope, redact
        self._findings, self._dismissals = FindingSource(archive, own_verdicts), Dismissals(archive)
        self._for_paths: dict[tuple[str, ...], list[PastRecord]] = {}
        self._is_broken = False
        self.notes: list[str] = []

    def for_paths(self, paths: Sequence[str]) -> Sequence[PastRecord]:
        snapshot, key = self._snapshot, tuple(paths)
        if key not in self._for_paths:
            code = lookups.changed_code(filter(None, map(snapshot.change_at, paths)), snapshot.base)
            self._for_paths[key] = self._ask(None, lambda db: lookups.for_code(db, code, 2 * _MOST_RECORDS))
        return self._for_paths[key]

    def search(self, query: str) -> Sequence[PastRecord]:
        return self._ask(
            query, lambda db: lookups.for_query(db, query, 2 * _MOST_RECORDS, self._settings.weights)
        )

    @cached_property
    def _index(self) -> Index:
        snapshot = self._snapshot
        documents = CommittedDocuments(snapshot.base, self._settings)
        commits = Commits(snapshot.repository, snapshot.base_commit)
        return Index(
            snapshot.repository.root, [documents, commits, self._findings, self._dismissals], "review"
        )

    def _ask(self, query: str | None, question: Callable[[Connection], list[Result]]) -> list[PastRecord]:
        try:
            results = [] if self._is_broken else self._index.read(question)
        except (PdksError, OSError, sqlite3.Error) as error:
            self.notes.append(f"The reviewers had no precedent, as the memory could not be read: {error}")
            self._is_broken, results = True, []
        records = _within_budget([_record(result) for result in results if self._may_show(result)])
        if query is not None and not self._is_broken:
            log = UsageLog(self._snapshot.repository.root, self._redact)
            log.append("verify", query, (record.id for record in records))
        return records

    def _may_show(self, result: Result) -> bool:
        """Return whether the result names only files that a model may read.

        A commit's passage lists each file that it edited, with the names of the symbols there.
        """
        listed = re.findall(r"(\S+): ", result["passage"]) if result["kind"] == COMMIT else []
        paths = (path for path in listed if path in self._snapshot.base)
        return all(map(self._scope.may_read, (result["path"], *paths)))


def _record(result: Result) -> PastRecord:
    title = f"{result['kind']} ({result['path']}): {result['title']}"
    return PastRecord(result["id"], title, precedent_text(result))


def _within_budget(records: list[PastRecord]) -> list[PastRecord]:
    kept: list[PastRecord] = []
    room = _MOST_CHARACTERS
    for record in records:
        size = len(record.id) + len(record.title) + len(record.text)
        if size <= room and len(kept) < _MOST_RECORDS:
            kept.append(record)
            room -= size
    return kept
