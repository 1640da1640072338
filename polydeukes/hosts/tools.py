"""What a host's tool call does: the shell line that it runs, or the files that it changes."""

from __future__ import annotations

import os

from pdks_covenant.calls import FileEdit
from pdks_covenant.workspace import Workspace
from polydeukes.hosts.base import at
from polydeukes.hosts.event import COMMAND_KEYS, PayloadError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from polydeukes.hosts.event import HookEvent

    Translator = Callable[[dict[str, Any], "Files"], None]

SHELLS = (
    *("Bash", "bash", "Shell", "shell", "exec_command", "local_shell"),
    *("run_terminal_command", "run_terminal_cmd", "Monitor", "monitor"),
)
FOREIGN_SHELLS = ("PowerShell",)
_IN_BACKGROUND = ("run_in_background", "background", "is_background", "isBackground", "detach")
# The hosts' own tools that may name a path or a command, but neither write nor run it.
_HARMLESS = {
    *("read", "grep", "glob", "ls", "view", "lsp", "webfetch", "todowrite", "skill", "slashcommand"),
    *("task", "agent", "spawnagent", "collaborationspawnagent", "spawnsubagent", "workflow"),
    *("exitplanmode", "enterworktree", "reportfindings", "senduserfile", "artifact"),
}
_PATH_KEYS = ("file_path", "path", "filePath", "target_file", "notebook_path")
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
        """None if there is no file; empty if it is not text."""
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
        """The edit does not fit as we read it. The host may be more lenient, so its own lines are judged."""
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


class ToolAction:
    def __init__(self, event: HookEvent) -> None:
        self._event = event
        self._changes: list[FileEdit] | None = None
        self._args = {"input": event.args} if _is_patch(event.args) else event.args
        args = self._args if isinstance(self._args, dict) else {}
        self._translate = _TRANSLATORS.get(event.tool)
        self.is_shell = event.tool in (*SHELLS, *FOREIGN_SHELLS)
        self.is_opaque = False
        """It may write files that its arguments do not show, so protected files are compared afterwards."""
        if self.is_shell:
            self.is_shell = event.tool.lower() != "monitor" or "command" in args
        elif event.tool.replace("_", "").lower() in _HARMLESS:
            pass
        elif any(_is_patch(args.get(key)) for key in _PATCH_KEYS):
            self._translate = _patch
        elif self._translate:
            self.is_opaque = not has_new_text(args)
        elif args or "__" in event.tool:
            from polydeukes.hosts.unknown_tools import UnknownTool

            tool = UnknownTool(event.tool, args)
            self.is_shell, self.is_opaque = tool.is_shell, tool.is_opaque
            self._translate = tool.translate if tool.is_edit else None
        self.is_edit = self._translate is not None and not self.is_shell
        self.is_opaque = self.is_opaque or self.is_shell

    @property
    def args(self) -> dict[str, Any]:
        if self._event.payload.get("tool_input_truncated"):
            raise PayloadError(
                "The host cut this call short, so it cannot be judged.", "Make it in smaller steps."
            )
        if not isinstance(self._args, dict):
            raise PayloadError(f"The host sent no arguments for {self._event.tool}.", "Run `pdks doctor`.")
        return self._args

    @property
    def line(self) -> str:
        key = next((key for key in COMMAND_KEYS if key in self.args), "command")
        command = self.args.get(key)
        if isinstance(command, list):
            import shlex

            return "\n".join(map(str, command)) if key == "commands" else shlex.join(map(str, command))
        return text_in(self.args, key)

    @property
    def runs_in_background(self) -> bool:
        """Whether the command goes on after the call returns, so that the call's result is not its result."""
        event = self._event
        args = event.args if isinstance(event.args, dict) else {}
        response = event.payload.get("tool_response")
        return (
            event.tool.lower() == "monitor"
            or any(args.get(key) in (True, "true") for key in _IN_BACKGROUND)
            or args.get("mode") in ("async", "background")
            or bool(at(response, "backgroundTaskId"))
            or at(response, "type") == "BackgroundTaskStarted"
        )

    def changes(self) -> list[FileEdit]:
        """Return the edits that the call makes, with absolute paths."""
        if self._changes is None:
            files = Files(self._event.cwd or os.getcwd())
            if self.is_edit and self._translate:
                self._translate(self.args, files)
            self._changes = files.changes
        return self._changes

    def paths(self) -> list[str]:
        """Return the files that the call writes or removes, also once it has run."""
        return list(dict.fromkeys(change.path for change in self.changes()))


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


def _is_patch(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith("*** Begin Patch")


def _or_by_path(translate: Translator) -> Translator:
    """Fall back on the path alone when the rest of the arguments cannot be read."""

    def translate_or_name(args: dict[str, Any], files: Files) -> None:
        path = text_in(args, *_PATH_KEYS)
        try:
            translate(args, files)
        except PayloadError:
            files.write_unknown(path)

    return translate_or_name


def write(args: dict[str, Any], files: Files) -> None:
    path, content = text_in(args, *_PATH_KEYS), text_in(args, *_CONTENT_KEYS)
    keeps_mark = (files.text(path) or "").startswith("\ufeff") and not content.startswith("\ufeff")
    files.write(path, "\ufeff" + content if keeps_mark else content)


def edit(args: dict[str, Any], files: Files) -> None:
    from polydeukes.hosts.edits import replaced

    path, edits = text_in(args, *_PATH_KEYS), args.get("edits")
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


def _edit_at_anchors(args: dict[str, Any], files: Files) -> None:
    from polydeukes.hosts.grok.anchored_edits import edited

    path = text_in(args, *_PATH_KEYS)
    text = edited(files.text(path) or "", args.get("edits"))
    if text is None:
        edit(args, files)
    else:
        files.write(path, text)


def _edit_notebook(args: dict[str, Any], files: Files) -> None:
    from polydeukes.hosts.edits import notebook_edited

    path = text_in(args, "notebook_path")
    text = notebook_edited(files.text(path) or "", args)
    if text is None:
        files.write_part(path, "", str(args.get("new_source", "")))
    else:
        files.write(path, text)


def _patch(args: dict[str, Any], files: Files) -> None:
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


_TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(("Write", "write"), _or_by_path(write)),
    **dict.fromkeys(("Edit", "edit", "MultiEdit", "search_replace"), _or_by_path(edit)),
    "hashline_edit": _or_by_path(_edit_at_anchors),
    "NotebookEdit": _or_by_path(_edit_notebook),
    "apply_patch": _patch,
}
