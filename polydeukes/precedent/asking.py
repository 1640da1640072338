"""`pdks memory precedent`: what the project knows about a question, a file or the present change."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.git.repository import GitError, Repository
from pdks_core.git.revisions import find_commit
from pdks_core.redaction import Redactor, map_strings
from pdks_core.snapshot import Selection, take_snapshot
from pdks_memory.documents.source import Documents
from pdks_memory.index.store import Index
from pdks_memory.lessons.folder import is_lesson
from pdks_memory.lessons.lookups import Lessons, with_stale_marked
from pdks_memory.precedent import lookups
from pdks_memory.precedent.commits import shallow_note
from pdks_memory.precedent.kinds import Result
from pdks_memory.precedent.messages import CommitLog
from pdks_memory.records import RecordSource
from pdks_memory.settings import MemorySettings
from pdks_memory.usage import UsageLog
from polydeukes.ledger.store import Ledger
from polydeukes.precedent.archive import Archive
from polydeukes.precedent.sources import Dismissals, FindingSource


class Precedents:
    """In an index of its own: sharing one, a new finding would shift the ranks of `search`."""

    def __init__(self, root: Path, settings: MemorySettings, limit: int | None = None) -> None:
        self._root, self._settings, self._limit = root, settings, limit or lookups.DEFAULT_LIMIT
        self._repository: Repository | None = None
        self._commits: CommitLog | None = None
        sources: list[RecordSource] = [Documents(root, settings)]
        # With `memory.include`, documents need no repository.
        with suppress(GitError):
            self._repository = repository = Repository.discover(root)
            archive = Archive(Ledger(repository))
            self._commits = CommitLog(
                repository, find_commit(repository, "HEAD"), _folder_of(root, repository)
            )
            sources += [FindingSource(archive), Dismissals(archive)]
        self.index = Index(root, sources, "precedent")

    def for_query(self, query: str) -> dict[str, Any]:
        indexed = self.index.read(
            lambda db: lookups.for_query(db, query, self._limit, self._settings.weights)
        )
        commits = self._commits.for_query(query, self._limit) if self._commits else []
        return self._answer(query, lookups.in_turns(indexed, commits))

    def for_files(self, files: list[Path]) -> dict[str, Any]:
        paths = list(map(self._inside, files))
        commits = self._commits.for_files(paths, self._limit) if self._commits else []
        results = self.index.read(lambda db: lookups.for_files(db, paths, commits, self._limit))
        results = [
            *Lessons(str(self._root)).about(paths),
            *(it for it in results if not is_lesson(it["path"])),
        ]
        return self._answer(" ".join(f"--path {path}" for path in paths), results)

    def for_change(self, base: str | None) -> dict[str, Any]:
        """Return what a reviewer of the whole change is handed."""
        from pdks_verify.agents.scope import ReadableFiles
        from polydeukes.config.loading import load_from_base
        from polydeukes.precedent.for_agents import ReviewPrecedent
        from polydeukes.precedent.prior_runs import branch_of, verdicts_on

        repository = Repository.discover(self._root)
        folder, archive = _folder_of(self._root, repository), Archive(Ledger(repository))
        with (
            TemporaryDirectory(prefix="pdks-") as scratch,
            take_snapshot(repository, Selection(base), Path(scratch)) as snapshot,
        ):
            loaded = load_from_base(snapshot.base)
            precedent = ReviewPrecedent(
                snapshot,
                settings=self._settings,
                scope=ReadableFiles(snapshot, loaded.config.verify.exclude if loaded else ()),
                redact=Redactor(os.environ),
                archive=archive,
                own_verdicts={it.id for it in verdicts_on(snapshot, branch_of(snapshot, None), archive)},
            )
            paths = [change.path for change in snapshot.changes if change.path.startswith(folder)]
            results = precedent.on_changed_lines(paths)
        answer = self._answer("--diff", [it | {"path": it["path"].removeprefix(folder)} for it in results])
        return answer | ({"note": " ".join(precedent.notes)} if precedent.notes else {})

    def _answer(self, asked: str, results: list[Result]) -> dict[str, Any]:
        results, redact = with_stale_marked(str(self._root), results[: self._limit]), Redactor(os.environ)
        UsageLog(self._root, redact).append("precedent", asked, (result["id"] for result in results))
        note = shallow_note(self._repository) if self._repository else ""
        return {"results": map_strings(redact, results)} | ({"note": note} if note else {})

    def _inside(self, file: Path) -> str:
        """Return the file's path within the project.

        It need not exist: a file that is gone has a history too.
        """
        path, root = Path(os.path.realpath(file.parent), file.name), self._root.resolve()
        if os.path.isdir(path):
            raise PdksError(f"{file} is a folder.", "Name a file, or use --diff.")
        if not path.is_relative_to(root):
            raise PdksError(f"{file} is outside the project.", f"Name a file under {root}.")
        return path.relative_to(root).as_posix()


def _folder_of(root: Path, repository: Repository) -> str:
    return "".join(f"{part}/" for part in root.resolve().relative_to(repository.root.resolve()).parts)
