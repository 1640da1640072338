"""`pdks memory precedent`: what the project knows about a question, a file or the present change."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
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
from pdks_memory.precedent.commits import Commits
from pdks_memory.precedent.lookups import Code, Result
from pdks_memory.records import RecordSource
from pdks_memory.settings import MemorySettings
from pdks_memory.usage import UsageLog
from polydeukes.ledger.store import Ledger
from polydeukes.precedent.archive import Archive
from polydeukes.precedent.sources import Dismissals, FindingSource


class Precedents:
    """In an index of its own: sharing one, a new commit would shift the ranks of `search`."""

    def __init__(self, root: Path, settings: MemorySettings, limit: int | None = None) -> None:
        self._root, self._settings, self._limit = root, settings, limit or lookups.DEFAULT_LIMIT
        sources: list[RecordSource] = [Documents(root, settings)]
        # With `memory.include`, documents need no repository.
        with suppress(GitError):
            repository = Repository.discover(root)
            folder = _folder_of(root, repository)
            archive = Archive(Ledger(repository))
            commits = Commits(repository, find_commit(repository, "HEAD"), folder)
            sources += [commits, FindingSource(archive), Dismissals(archive)]
        self.index = Index(root, sources, "precedent")

    def for_query(self, query: str) -> dict[str, Any]:
        return self._answer(
            query, lambda db: lookups.for_query(db, query, self._limit, self._settings.weights)
        )

    def for_files(self, files: list[Path]) -> dict[str, Any]:
        paths = list(map(self._inside, files))
        return self._for_code(" ".join(f"--path {path}" for path in paths), dict.fromkeys(paths, ()))

    def for_change(self, base: str | None) -> dict[str, Any]:
        repository = Repository.discover(self._root)
        with (
            TemporaryDirectory(prefix="pdks-") as scratch,
            take_snapshot(repository, Selection(base), Path(scratch)) as snapshot,
        ):
            code = lookups.changed_code(snapshot.changes, snapshot.base)
        return self._for_code("--diff", code, _folder_of(self._root, repository))

    def _for_code(self, asked: str, code: Code, folder: str = "") -> dict[str, Any]:
        inside = {path.removeprefix(folder): code[path] for path in code if path.startswith(folder)}
        lessons = Lessons(str(self._root)).about(inside)

        def question(db: Connection) -> list[Result]:
            others = (it for it in lookups.for_code(db, inside, self._limit) if not is_lesson(it["path"]))
            return [*lessons, *others][: self._limit]

        return self._answer(asked, question)

    def _answer(self, asked: str, question: Callable[[Connection], list[Result]]) -> dict[str, Any]:
        results, redact = with_stale_marked(str(self._root), self.index.read(question)), Redactor(os.environ)
        UsageLog(self._root, redact).append("precedent", asked, (result["id"] for result in results))
        return {"results": map_strings(redact, results)}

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
