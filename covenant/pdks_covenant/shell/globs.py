"""Match shell patterns against text and against the disk."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.disk import FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.disk import Disk
    from pdks_covenant.shell.state import State

_SPELLINGS = {
    "[^": "[!",
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:space:]": " \t\n",
    "[:upper:]": "A-Z",
}


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text or "]" in text.partition("[")[2]


def matches(text: str, pattern: str) -> bool:
    if pattern.count("*") == 1 and "?" not in pattern and "[" not in pattern:
        # The usual `*.py` is not worth compiling a regex for.
        head, _, tail = pattern.partition("*")
        return text.startswith(head) and text[len(head) :].endswith(tail)
    if "[" in pattern:
        for theirs, ours in _SPELLINGS.items():
            pattern = pattern.replace(theirs, ours)
    if not is_pattern(pattern):
        return text == pattern
    if max(len(text), len(pattern)) > limits.PATH_LENGTH:
        raise limits.ExhaustedError
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern)


def matching_paths(pattern: str, state: State, disk: Disk) -> list[str]:
    found = [""]
    segments = pattern.split("/")
    for position, segment in enumerate(segments, 1):
        slash = "/" if position < len(segments) else ""
        if segment == "**" and "globstar" in state.options:
            found = [path for prefix in found for path in _descendants(prefix, slash, state, disk)]
        elif is_pattern(segment):
            found = [
                prefix + name + slash for prefix in found for name in _names(prefix, segment, state, disk)
            ]
        else:
            found = [prefix + segment + slash for prefix in found]
    return sorted(word for word in found if _exists(word, state, disk))


def _names(prefix: str, segment: str, state: State, disk: Disk) -> list[str]:
    folder = disk.resolve(state.cwd, prefix or ".")
    shows_dots = segment.startswith(".") or "dotglob" in state.options
    entries = disk.entries(folder) if folder else []
    return [name for name, _ in entries if (shows_dots or name[0] != ".") and matches(name, segment)]


def _descendants(prefix: str, slash: str, state: State, disk: Disk) -> list[str]:
    folder = disk.resolve(state.cwd, prefix or ".")
    below = (
        disk.below(folder, lambda path: "/." in "/" + path and "dotglob" not in state.options)
        if folder
        else ()
    )
    return [prefix] + [prefix + path + slash for path, kind in below if kind == FOLDER or not slash]


def _exists(word: str, state: State, disk: Disk) -> bool:
    path = disk.resolve(state.cwd, word, follow=False)
    kind = disk.kind(path) if path else ""
    return kind == FOLDER if word.endswith("/") else bool(kind)
