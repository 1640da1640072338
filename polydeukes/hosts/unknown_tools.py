"""Guess what an unlisted tool does, such as one of an MCP server, from its name and its arguments."""

from __future__ import annotations

import re

from polydeukes.hosts import translators
from polydeukes.hosts.event import COMMAND_KEYS, PayloadError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_READS = {"read", "get", "list", "search", "find", "show", "view", "fetch", "query", "describe"}
_LOOKS = {"grep", "glob", "ls", "cat", "stat", "check", "explain", "inspect", "analyze", "diagnostics"}
_SHOWS_NO_TEXT = {"list", "find", "glob", "ls", "stat", "info", "tree"}
_RUNS = {"bash", "shell", "sh", "terminal", "exec", "execute", "run", "process"}
_WHOLE_WRITES = {"write", "create", "save", "put"}
_PART_WRITES = {"edit", "update", "patch", "replace", "insert", "append", "modify", "copy", "touch"}
_REMOVALS = {"delete", "remove", "rm", "unlink"}
_MOVES = {"move", "rename", "mv"}
_CHANGES = _WHOLE_WRITES | _PART_WRITES | _REMOVALS | _MOVES
_NOT_FILES = {"comment", "review", "issue", "message"}
_ON_DISK = {"file", "files", "directory", "dir", "folder"}
_SOURCES = {"source", "src", "from", "old"}
_PLACES = {*_ON_DISK, "path", "paths", "filename", "filepath", "source", "src", "destination", "dest", "dst"}
_OUR_SERVER = ("polydeukes__", "polydeukes-", "plugin_polydeukes_polydeukes__")
_NOT_PLACES = {"text", "content", "contents", "type", "id", "working"}


class UnknownTool:
    """A call of a tool that no host lists."""

    def __init__(self, name: str, args: dict[str, Any]) -> None:
        is_mcp, command = "__" in name, args.get("command")
        words, names_a_path = _words(name), any(_places_in(args))
        # An editor with several functions takes the function's name as its `command`.
        has_function = names_a_path and isinstance(command, str) and command.isidentifier()
        if has_function and _RUNS.isdisjoint(words) and (_READS | _CHANGES) & set(_words(str(command))):
            words, has_command = _words(str(command)), False
        else:
            has_command = any(_is_command(args.get(key)) for key in COMMAND_KEYS)
        self._verbs = set(words)
        says_change = bool(self._verbs & _CHANGES)
        is_ours = name.removeprefix("mcp__").startswith(_OUR_SERVER)
        only_reads = is_ours or (self._verbs & (_READS | _LOOKS) and not says_change)
        self.is_shell = has_command and bool(self._verbs & _RUNS or not only_reads)
        # An MCP tool's path is often not on this disk, so there the name or a new text must speak of a write.
        may_write = says_change or not is_mcp or translators.has_new_text(args)
        self.is_edit = names_a_path and may_write and not only_reads and not self._verbs & _NOT_FILES
        is_getter = only_reads and not _READS.isdisjoint(words[:1])
        self.is_opaque = not is_getter if is_mcp else self.is_edit
        shows_text = only_reads and not is_ours and not self._verbs & _SHOWS_NO_TEXT
        self.read_paths = [path for _, path in _places_in(args)] if shows_text else []

    def translate(self, args: dict[str, Any], files: translators.Files) -> None:
        is_whole = self._verbs & _WHOLE_WRITES and "append" not in (*self._verbs, args.get("mode"))
        try:
            (translators.write if is_whole else translators.edit)(args, files)
        except PayloadError:
            self._by_paths(args, files)

    def _by_paths(self, args: dict[str, Any], files: translators.Files) -> None:
        verbs = self._verbs
        removes_files = verbs & _REMOVALS and (verbs & _ON_DISK or verbs <= _REMOVALS)
        for is_source, path in _places_in(args):
            if removes_files or (is_source and verbs & _MOVES):
                files.delete(path)
            elif not is_source:
                files.write_unknown(path)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name.rpartition("__")[2])]


def _is_command(value: object) -> bool:
    parts = value if isinstance(value, list) else [value]
    return bool(parts) and all(isinstance(part, str) for part in parts)


def _places_in(args: dict[str, Any]) -> Iterator[tuple[bool, str]]:
    """Yield each path among the arguments, after whether it is the source of a copy or a move."""
    for key, value in args.items():
        names = set(_words(key))
        is_place = names & _PLACES and not names & _NOT_PLACES
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from _places_in(item)
            elif is_place and isinstance(item, str) and item.strip("./") and "\n" not in item:
                yield bool(names & _SOURCES), item
