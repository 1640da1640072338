"""Which changed files a model may read, and why not the others."""

import re
from fnmatch import fnmatchcase

from pdks_core.change import FileChange
from pdks_core.git.repository import fields, nul_separated
from pdks_core.redaction import is_secret_file
from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_generated

_GENERATED_HEADER = re.compile(r"@generated|[Gg]enerated .*DO NOT EDIT")
_HEADER_LENGTH = 500


def is_excluded(path: str, globs: list[str]) -> bool:
    return any(fnmatchcase(path, glob) or path.startswith(glob.rstrip("/") + "/") for glob in globs)


def exclusions(snapshot: Snapshot, globs: list[str]) -> dict[str, str]:
    """Marks of generated code count only where base has them: a change cannot hide itself."""
    marked = _marked_generated(snapshot)

    def reason(change: FileChange) -> str | None:
        if any(map(is_secret_file, change.paths)):
            return "secret"
        if is_excluded(change.path, globs):
            return "verify.exclude"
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
