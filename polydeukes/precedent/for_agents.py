"""The precedent that the agents of verify are given, and can search."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial
from itertools import takewhile
from sqlite3 import Connection

from pdks_core.errors import PdksError
from pdks_core.git.repository import GitError
from pdks_core.redaction import Redactor
from pdks_core.snapshot import Snapshot
from pdks_memory.documents.committed import CommittedDocuments
from pdks_memory.index.store import Index
from pdks_memory.lessons.folder import is_lesson
from pdks_memory.precedent import lookups
from pdks_memory.precedent.closeness import ChangedPlace, CloseCommit, close_commits
from pdks_memory.precedent.commits import shallow_note
from pdks_memory.precedent.history import PastChange
from pdks_memory.precedent.kinds import Result
from pdks_memory.precedent.messages import CommitLog
from pdks_memory.precedent.repeated_faults import read_fixes, repeated_faults
from pdks_memory.precedent.reworded_fixes import reworded_fixes
from pdks_memory.precedent.statements import documents_stating
from pdks_memory.precedent.tied_lessons import lessons_on
from pdks_memory.settings import MemorySettings
from pdks_memory.text_forms import precedent_text
from pdks_memory.usage import UsageLog
from pdks_verify.agents.scope import ReadableFiles
from pdks_verify.file_kinds import is_test
from pdks_verify.protocols import PastRecord
from polydeukes.precedent.archive import Archive
from polydeukes.precedent.changed_code import changed_places, history_of, is_rare, is_source
from polydeukes.precedent.sources import Dismissals, FindingSource

_MOST_RECORDS, _MOST_OF_A_KIND = 6, 3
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
        self._commits = CommitLog(snapshot.repository, snapshot.base_commit)
        self._for_paths: dict[tuple[str, ...], list[PastRecord]] = {}
        self._is_broken = False
        self.notes: list[str] = []

    def for_paths(self, paths: Sequence[str]) -> Sequence[PastRecord]:
        key = tuple(paths)
        if key not in self._for_paths:
            self._for_paths[key] = self._records(lambda: self.on_changed_lines(paths))
        return self._for_paths[key]

    def search(self, query: str) -> Sequence[PastRecord]:
        records = self._records(lambda: self._matching(query))
        if not self._is_broken:
            log = UsageLog(self._snapshot.repository.root, self._redact)
            log.append("verify", query, (record.id for record in records))
        return records

    def on_changed_lines(self, paths: Sequence[str]) -> list[Result]:
        """Return the records that bear on the change to these files, each with `why`, the closest first."""
        snapshot = self._snapshot
        changes = list(filter(None, map(snapshot.change_at, sorted(paths))))
        places = changed_places(snapshot, changes, self._scope.may_read)
        if not places:
            return []
        self._note(shallow_note(snapshot.repository))
        history = history_of(snapshot, places, self._scope.may_read)
        others = [*reworded_fixes(places, history, is_test), *self._repeated_faults(places)]
        commits = close_commits(places, history, is_test, others)
        findings, documents = self._index.read(
            lambda db: (_found_in(db, places), documents_stating(db, places))
        )
        closest = list(takewhile(lambda commit: commit.is_on_the_lines, commits))
        groups = (
            (_results(closest), _MOST_RECORDS),
            (lessons_on(snapshot, places), _MOST_OF_A_KIND),
            (findings, _MOST_OF_A_KIND),
            (_results(commits[len(closest) :]), _MOST_RECORDS),
            ([it for it in documents if not is_lesson(it["path"])], _MOST_OF_A_KIND),
        )
        found: dict[tuple[str, str], Result] = {}
        for results, most in groups:
            for result in self._shown(results)[:most]:
                found.setdefault((result["kind"], result["id"]), result)
        return _within_budget(list(found.values()))

    def _matching(self, query: str) -> list[Result]:
        most, weights = 2 * _MOST_RECORDS, self._settings.weights
        indexed = self._index.read(lambda db: lookups.for_query(db, query, most, weights))
        commits = self._commits.for_query(query, most)
        return _within_budget(lookups.in_turns(self._shown(indexed), self._shown(commits)))

    def _repeated_faults(self, places: Sequence[ChangedPlace]) -> list[CloseCommit]:
        """Search the whole project. An object that is missing far from the change costs only this search."""
        try:
            return list(repeated_faults(places, self._fixes, partial(is_rare, self._snapshot)))
        except GitError as error:
            self._note(f"Precedent lacks the fixes in other files: {error}")
            return []

    def _note(self, note: str) -> None:
        if note and note not in self.notes:
            self.notes.append(note)

    @cached_property
    def _fixes(self) -> list[PastChange]:
        repository, base = self._snapshot.repository, self._snapshot.base_commit
        return read_fixes(repository, base, is_source) if base else []

    @cached_property
    def _index(self) -> Index:
        documents = CommittedDocuments(self._snapshot.base, self._settings)
        return Index(self._snapshot.repository.root, [documents, self._findings, self._dismissals], "review")

    def _records(self, look_up: Callable[[], list[Result]]) -> list[PastRecord]:
        try:
            return [] if self._is_broken else list(map(_record, look_up()))
        except (PdksError, OSError, sqlite3.Error) as error:
            self.notes.append(f"The reviewers had no precedent, as the memory could not be read: {error}")
            self._is_broken = True
            return []

    def _shown(self, results: list[Result]) -> list[Result]:
        """Return the results that name only files that a model may read."""
        return [it for it in results if all(map(self._scope.may_read, (it["path"], *it.get("files", ()))))]


def _found_in(db: Connection, places: Sequence[ChangedPlace]) -> list[Result]:
    return [
        result | {"why": f"It was raised in {place.symbol}, which this change edits."}
        for place in places
        if place.symbol and not place.imitated_by
        for result in lookups.in_function(db, place.path, place.symbol)
    ]


def _results(commits: Iterable[CloseCommit]) -> list[Result]:
    return [close.commit.as_result(close.path, close.why) for close in commits]


def _record(result: Result) -> PastRecord:
    title = f"{result['kind']} ({result['path']}): {result['title']}"
    return PastRecord(result["id"], title, precedent_text(result))


def _within_budget(results: list[Result]) -> list[Result]:
    kept: list[Result] = []
    room = _MOST_CHARACTERS
    for result, record in zip(results, map(_record, results), strict=True):
        size = len(record.id) + len(record.title) + len(record.text)
        if size <= room and len(kept) < _MOST_RECORDS:
            kept.append(result)
            room -= size
    return kept
