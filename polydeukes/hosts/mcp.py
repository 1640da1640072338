"""What an MCP tool does, as far as its name and its arguments tell."""

from __future__ import annotations

import re
from contextlib import suppress

from polydeukes.hosts import tools
from polydeukes.hosts.event import PayloadError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_READS = {"read", "get", "list", "search", "find", "show", "view", "fetch", "query", "describe"}
_RUNS = {"bash", "shell", "sh", "terminal", "exec", "execute", "run", "process"}
_WHOLE_WRITES = {"write", "create", "save", "put"}
_PART_WRITES = {"edit", "update", "patch", "replace", "insert", "append", "modify", "copy", "touch"}
_REMOVALS = {"delete", "remove", "rm", "unlink"}
_MOVES = {"move", "rename", "mv"}
_NOT_FILES = {"comment", "review", "issue", "message"}
_SOURCES = {"source", "src", "from", "old"}
_PLACES = {
    "path",
    "paths",
    "file",
    "files",
    "filename",
    "filepath",
    "source",
    "src",
    "destination",
    "dest",
    "dst",
}


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name.rpartition("__")[2])]


def only_reads(tool: str) -> bool:
    words = _words(tool)
    return not _READS.isdisjoint(words[:1]) and (_PART_WRITES | _WHOLE_WRITES | _REMOVALS).isdisjoint(words)


def is_shell(tool: str, args: dict[str, Any]) -> bool:
    return isinstance(args.get("command"), str) and not _RUNS.isdisjoint(_words(tool))


def translator(tool: str) -> Callable[[dict[str, Any], tools.Files], None] | None:
    verbs = set(_words(tool))
    if verbs & _NOT_FILES or verbs.isdisjoint(_WHOLE_WRITES | _PART_WRITES | _REMOVALS | _MOVES):
        return None

    def translate(args: dict[str, Any], files: tools.Files) -> None:
        with suppress(PayloadError):
            is_whole = verbs & _WHOLE_WRITES and "append" not in (*verbs, args.get("mode"))
            return (tools.write if is_whole else tools.edit)(args, files)
        for key, value in args.items():
            names = set(_words(key))
            for path in (value if isinstance(value, list) else [value]) if names & _PLACES else ():
                if not isinstance(path, str) or not path.strip("./") or "\n" in path:
                    continue
                is_source = bool(names & _SOURCES)
                if (is_source and verbs & _MOVES) or (
                    verbs & _REMOVALS and verbs & {"file", "files", "directory"}
                ):
                    files.delete(path)
                elif not is_source:
                    files.write_unknown(path)
        return None

    return translate
