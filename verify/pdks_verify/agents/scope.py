"""Which changed files a model may read, and why not the others."""

import re
from collections.abc import Sequence

from pdks_core.change import FileChange
from pdks_core.git.repository import fields, nul_separated
from pdks_core.globs import path_matcher
from pdks_core.redaction import is_secret_file
from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_generated

_GENERATED_HEADER = re.compile(r"@generated|[Gg]enerated .*DO NOT EDIT")
_HEADER_LENGTH = 500


class ReadableFiles:
    """Tells the files that no model may read. A file that the change moved is judged by both its names."""

    def __init__(self, snapshot: Snapshot, patterns: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._is_excluded = path_matcher(patterns)

    def why_withheld(self, path: str) -> str | None:
        names = {path, self._snapshot.base_path(path), self._snapshot.head_path(path)}
        if any(map(is_secret_file, names)):
            return "secret"
        return "verify.exclude" if any(map(self._is_excluded, names)) else None

    def may_read(self, path: str) -> bool:
        return self.why_withheld(path) is None


def exclusions(snapshot: Snapshot, scope: ReadableFiles) -> dict[str, str]:
    """Map each changed file that no model reads to the reason.

    Marks of generated code count only where base has them: a change cannot hide itself.
    """
    marked = _marked_generated(snapshot)

    def reason(change: FileChange) -> str | None:
        if why := scope.why_withheld(change.path):
            return why
        if is_generated(change.path) or change.path in marked:
            return "generated"
        if change.content != "text":
            return change.content
        header = (snapshot.base.text(change.old_path) or "")[:_HEADER_LENGTH] if change.old_path else ""
        return "generated" if _GENERATED_HEADER.search(header) else None

    return {change.path: why for change in snapshot.changes if (why := reason(change))}


def _marked_generated(snapshot: Snapshot) -> set[str]:
    if not any(path.endswith(".gitattributes") for path in snapshot.base.entries):
        return set()
    store = snapshot.base.store
    with store.index(snapshot.base.id) as index:
        paths = nul_separated([change.path for change in snapshot.changes])
        arguments = ("check-attr", "--cached", "-z", "--stdin", "linguist-generated")
        records = fields(store.git(*arguments, index=index, stdin=paths))
    return {path for path, value in zip(records[::3], records[2::3], strict=True) if value in ("set", "true")}
