"""Turn a shell line's writes into file changes."""

from __future__ import annotations

import os

from pdks_covenant.calls import FileEdit
from pdks_covenant.protection import files_below
from pdks_covenant.shell.findings import CONTENT, REMOVAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.findings import Write
    from pdks_covenant.workspace import Workspace

MOST_FILES = 2000


def changes_of(writes: list[Write], workspace: Workspace) -> list[FileEdit]:
    """Return one change for each file of the project, from its state on disk to that after the last write."""
    texts: dict[str, str | None] = {}
    removed = set()
    for write in (each for each in writes if each.is_exact and not each.finds_nothing and each.by != "mkdir"):
        is_folder = os.path.isdir(write.path) and not os.path.islink(write.path)
        below = files_below(write.path, MOST_FILES) if write.recursive else ()
        for path in filter(None, map(workspace.relative, below if is_folder else [write.path])):
            if write.effect == REMOVAL:
                texts[path] = ""
                removed.add(path)
            elif write.effect == CONTENT:
                before = texts[path] if path in texts else _text_on_disk(path, workspace)
                start = before if write.appends else ""
                texts[path] = None if start is None or write.text is None else start + write.text
                removed.discard(path)
    changes = (_change(path, text, path in removed, workspace) for path, text in texts.items())
    return list(filter(None, changes))


def _text_on_disk(path: str, workspace: Workspace) -> str | None:
    return workspace.read(path) if os.path.lexists(os.path.join(workspace.root, path)) else ""


def _change(path: str, post: str | None, is_removed: bool, workspace: Workspace) -> FileEdit | None:
    exists = os.path.lexists(os.path.join(workspace.root, path))
    if is_removed:
        return FileEdit.opaque("delete", path) if exists else None
    kind, pre = ("modify", None if post is None else workspace.read(path)) if exists else ("create", None)
    return (
        FileEdit.opaque(kind, path)
        if post is None or (exists and pre is None)
        else FileEdit(kind, path, pre, post)
    )
