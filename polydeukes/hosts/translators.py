"""Turn the arguments of an editing tool into the edits that it would make."""

from __future__ import annotations

import os

from pdks_core.text import BOM
from pdks_covenant.calls import FileEdit
from pdks_covenant.workspace import Workspace
from polydeukes.hosts.event import PayloadError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Translator = Callable[[dict[str, Any], "Files"], None]

PATH_KEYS = ("file_path", "path", "filePath", "target_file", "notebook_path")
_CONTENT_KEYS = ("content", "file_text", "contents")
_OLD_KEYS = ("old_string", "old_str", "oldText", "oldString", "old_text")
_NEW_KEYS = ("new_string", "new_str", "newText", "newString", "new_text")
_PATCH_KEYS = ("command", "input", "patch", "patchText")


class Files:
    """The disk, as the earlier parts of one call would leave it."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._disk = Workspace(os.sep)
        self._texts: dict[str, str | None] = {}
        self.changes: list[FileEdit] = []

    def place(self, path: str) -> str:
        if "\0" in path:
            raise PayloadError("The path holds a NUL character.", "Send it again.")
        return os.path.realpath(os.path.join(self._cwd, os.path.expanduser(path)))

    def text(self, path: str) -> str | None:
        """Return the file's text: None if there is no file, and empty if it is not text."""
        place = self.place(path)
        if place not in self._texts:
            self._texts[place] = (self._disk.read(place) or "") if os.path.lexists(place) else None
        return self._texts[place]

    def write(self, path: str, post: str) -> FileEdit:
        pre, place = self.text(path), self.place(path)
        self._texts[place] = post
        self.changes.append(FileEdit("create" if pre is None else "modify", place, pre, post))
        return self.changes[-1]

    def write_part(self, path: str, old: str, new: str) -> None:
        """Note an edit that does not fit as we read it.

        The host may be more lenient, so its own lines are judged.
        """
        self.changes.append(FileEdit("modify", self.place(path), old, new))
        self.changes[-1].line_numbers = {"pre": [], "post": []}

    def write_unknown(self, path: str) -> None:
        place = self.place(path)
        self.changes.append(FileEdit.opaque("modify" if os.path.lexists(place) else "create", place))

    def delete(self, path: str) -> FileEdit:
        folder, name = os.path.split(path.rstrip("/"))
        place = os.path.join(self.place(folder), name)
        self.changes.append(FileEdit("delete", place, self.text(path)))
        self._texts[place] = None
        return self.changes[-1]


def text_in(args: Any, *keys: str) -> str:
    for key in keys:
        if isinstance(args, dict) and isinstance(value := args.get(key), str):
            return value
    raise PayloadError(f"The call has no text under `{keys[0]}`, so it cannot be judged.", "Send it again.")


def has_new_text(args: dict[str, Any]) -> bool:
    """Return whether the arguments hold text to write, in a form that we can read."""
    edits = args.get("edits")
    if isinstance(edits, list) and edits:
        return all(isinstance(each, dict) and has_new_text(each) for each in edits)
    return any(isinstance(args.get(key), str) for key in (*_CONTENT_KEYS, *_NEW_KEYS, "new_source"))


def has_whole_text(args: dict[str, Any]) -> bool:
    return any(isinstance(args.get(key), str) for key in _CONTENT_KEYS)


def is_patch(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith("*** Begin Patch")


def has_patch(args: dict[str, Any]) -> bool:
    return any(is_patch(args.get(key)) for key in _PATCH_KEYS)


def or_by_path(translate: Translator) -> Translator:
    """Fall back on the path alone when the rest of the arguments cannot be read."""

    def translate_or_name(args: dict[str, Any], files: Files) -> None:
        path = text_in(args, *PATH_KEYS)
        try:
            translate(args, files)
        except PayloadError:
            files.write_unknown(path)

    return translate_or_name


def write(args: dict[str, Any], files: Files) -> None:
    path, content = text_in(args, *PATH_KEYS), text_in(args, *_CONTENT_KEYS)
    keeps_mark = (files.text(path) or "").startswith(BOM) and not content.startswith(BOM)
    files.write(path, BOM + content if keeps_mark else content)


def edit(args: dict[str, Any], files: Files) -> None:
    from polydeukes.hosts.edits import replaced

    path, edits = text_in(args, *PATH_KEYS), args.get("edits")
    text: str | None = files.text(path) or ""
    olds, news = [], []
    for each in edits if isinstance(edits, list) else [args]:
        olds.append(text_in(each, *_OLD_KEYS))
        news.append(text_in(each, *_NEW_KEYS))
        every = each.get("replace_all", each.get("replaceAll")) is True
        text = None if text is None else replaced(text, olds[-1], news[-1], every=every)
    if text is None:
        files.write_part(path, "\n".join(olds), "\n".join(news))
    else:
        files.write(path, text)


def edit_notebook(args: dict[str, Any], files: Files) -> None:
    from polydeukes.hosts.edits import notebook_edited

    path = text_in(args, "notebook_path")
    text = notebook_edited(files.text(path) or "", args)
    if text is None:
        files.write_part(path, "", str(args.get("new_source", "")))
    else:
        files.write(path, text)


def apply_patch(args: dict[str, Any], files: Files) -> None:
    from polydeukes.hosts.patches import read_patch

    patches = read_patch(text_in(args, *_PATCH_KEYS))
    if not patches:
        raise PayloadError("The patch names no file, so it cannot be judged.", "Send it again.")
    for patch in patches:
        # To Codex, `~` is a folder's name.
        patch.path, patch.moved_to = (
            os.path.join(".", patch.path),
            patch.moved_to and os.path.join(".", patch.moved_to),
        )
        if patch.verb == "delete":
            files.delete(patch.path)
            continue
        pre, target = files.text(patch.path) or "", patch.moved_to or patch.path
        post = patch.own_lines("+") if patch.verb == "add" else patch.applied_to(pre)
        gone = files.delete(patch.path) if files.place(target) != files.place(patch.path) else None
        if post is None:
            files.write_part(target, patch.own_lines("-"), patch.own_lines("+"))
        elif (arrived := files.write(target, post)).kind == "create" and gone:
            files.changes[-2:] = FileEdit.renamed(gone, arrived)
