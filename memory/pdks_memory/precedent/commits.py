"""Offer fix and revert commits to the index."""

import json
from functools import cached_property
from itertools import dropwhile, islice
from sqlite3 import Connection

from pdks_core.git.repository import GitError, Repository
from pdks_core.text import one_line, shorten
from pdks_memory.precedent.fixes import Fix, edits_of, fixes_before
from pdks_memory.precedent.kinds import COMMIT, touches
from pdks_memory.records import IndexRecord, RecordSection

_COMMITS_AT_ONCE, _MOST_FILES, _MOST_SYMBOLS, _LONGEST_MESSAGE = 25, 50, 20, 3000

SymbolsByPath = dict[str, list[str]]


class Commits:
    """A branch's fix commits, as a source for the index."""

    kind = COMMIT

    def __init__(self, repository: Repository, tip: str | None, folder: str = "") -> None:
        """Read up to `tip`.

        `folder` is the project's, ending in a slash, if that is not the checkout's top.
        """
        self._repository, self._tip, self._folder = repository, tip, folder
        self._touched: dict[str, SymbolsByPath] = {}
        self.rules = f"1 {folder}"

    @cached_property
    def _fixes(self) -> dict[str, Fix]:
        return {fix.commit: fix for fix in fixes_before(self._repository, self._tip)}

    def stamps(self) -> dict[str, str]:
        return dict.fromkeys(self._fixes, "")

    def content(self, record_id: str) -> bytes | None:
        if record_id not in self._touched:
            following = dropwhile(lambda commit: commit != record_id, self._fixes)
            self._touched = self._read(list(islice(following, _COMMITS_AT_ONCE)))
        touched = self._touched[record_id]
        return json.dumps(touched).encode() if touched or not self._folder else None

    def parse(self, record_id: str, content: bytes) -> IndexRecord:
        fix, touched = self._fixes[record_id], json.loads(content)
        files = [f"{path}: {', '.join(symbols)}" if symbols else path for path, symbols in touched.items()]
        explanation = shorten(fix.message.partition("\n")[2].strip(), _LONGEST_MESSAGE)
        return IndexRecord(
            id=record_id,
            path=max(touched, key=lambda path: "test" not in path and bool(touched[path]), default=""),
            title=one_line(fix.subject),
            sections=[RecordSection("", "", "\n".join([explanation, *files]).strip())],
            facts=[touches(path, symbols) for path, symbols in touched.items()],
            metadata={"at": fix.date},
        )

    def resolve(self, db: Connection) -> None:
        return None

    def _read(self, commits: list[str]) -> dict[str, SymbolsByPath]:
        found: dict[str, SymbolsByPath] = {commit: {} for commit in commits}
        try:
            for edit in edits_of(self._repository, commits, [self._folder] if self._folder else []):
                touched, path = found[edit.commit], edit.path.removeprefix(self._folder)
                if path in touched or len(touched) < _MOST_FILES:
                    touched[path] = list(dict.fromkeys(touched.get(path, []) + edit.symbols))[:_MOST_SYMBOLS]
        except GitError:
            # A partial clone can lack one commit's files. Its message is still worth finding.
            if len(commits) > 1:
                return {commit: self._read([commit])[commit] for commit in commits}
        return found
