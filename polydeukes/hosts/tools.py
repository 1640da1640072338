"""Work out what a host's tool call does: the line that it runs, or the files that it changes or reads."""

from __future__ import annotations

import os

from polydeukes.hosts.base import at
from polydeukes.hosts.event import COMMAND_KEYS, PayloadError
from polydeukes.hosts.registry import HOSTS, foreign_shell_tools, shell_tools
from polydeukes.hosts.translators import Files, apply_patch, has_new_text, has_patch, is_patch, text_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.calls import FileEdit
    from polydeukes.hosts.event import HookEvent

_IN_BACKGROUND = ("run_in_background", "background", "is_background", "isBackground", "detach")
_NAME_FILTERS = ["glob", "include", "include_pattern"]


class ToolAction:
    """What one tool call does. Every host's tools count whichever host calls, as hosts borrow tool names."""

    def __init__(self, event: HookEvent) -> None:
        self._event = event
        self._changes: list[FileEdit] | None = None
        self._args = {"input": event.args} if is_patch(event.args) else event.args
        args = self._args if isinstance(self._args, dict) else {}
        editors = (host.editors[event.tool] for host in HOSTS.values() if event.tool in host.editors)
        self._translate = next(editors, None)
        read_keys = [key for host in HOSTS.values() for key in host.readers.get(event.tool, ())]
        self._read_paths: list[str] = []
        self._name_filters: list[str] = []
        self.is_foreign_shell = event.tool in foreign_shell_tools()
        self.is_shell = self.is_foreign_shell or event.tool in shell_tools()
        self.is_opaque = False
        """It may write files that its arguments do not show, so protected files are compared afterwards."""
        if self.is_shell:
            self.is_shell = event.tool.lower() != "monitor" or "command" in args
        elif read_keys:
            self._read_paths = _texts_under(read_keys, args) or [os.curdir]
            self._name_filters = _texts_under(_NAME_FILTERS, args)
        elif any(event.tool.replace("_", "").lower() in host.harmless_tools for host in HOSTS.values()):
            pass
        elif has_patch(args):
            self._translate = apply_patch
        elif self._translate:
            self.is_opaque = not has_new_text(args)
        elif args or "__" in event.tool:
            from polydeukes.hosts.unknown_tools import UnknownTool

            tool = UnknownTool(event.tool, args)
            self.is_shell, self.is_opaque = tool.is_shell, tool.is_opaque
            self._translate = tool.translate if tool.is_edit else None
            self._read_paths = tool.read_paths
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
        """Say whether the command goes on after the call returns, with a result of its own."""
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

    def reads(self) -> list[str]:
        """Return the absolute paths that a read or a search tool reads, which may be folders.

        A link counts under its own name and under its target's. What a shell line reads is not among them.
        """
        cwd = self._event.cwd or os.getcwd()
        named = [os.path.join(cwd, os.path.expanduser(path)) for path in self._read_paths if "\0" not in path]
        named += [file for folder in named for it in self._name_filters for file in _picked_in(folder, it)]
        return names_of(named)


def names_of(paths: list[str]) -> list[str]:
    """Return the normal form of each absolute path, and for a link that of its target too."""
    places = (
        place
        for folder, name in map(os.path.split, paths)
        for place in (
            os.path.join(os.path.realpath(folder), name),
            os.path.realpath(os.path.join(folder, name)),
        )
    )
    return list(dict.fromkeys(map(os.path.normpath, places)))


def _texts_under(keys: list[str], args: dict[str, Any]) -> list[str]:
    values = (args.get(key) for key in keys)
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if item and isinstance(item, str)]


def _picked_in(folder: str, pattern: str) -> list[str]:
    """Return the files that a search's filter picks in the folder itself. Walking below it takes too long."""
    from glob import glob

    names = [] if "\0" in pattern else glob(pattern.replace("**/", ""), root_dir=folder)
    return [os.path.join(folder, name) for name in sorted(names)]
