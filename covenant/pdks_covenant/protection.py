"""Find the protected entry that a write would touch. An entry is rooted, and covers all below it."""

from __future__ import annotations

import os
import sys
from functools import cached_property

from pdks_covenant.patterns.engine import compile_pattern, in_units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from pdks_covenant.policy_types import ProtectedEntry

_IGNORES_CASE = sys.platform in ("darwin", "win32")
# Running a project makes these wherever its code is, and some are huge.
BY_PRODUCTS = frozenset(
    {
        "__pycache__",
        ".pytest_cache",
        ".ruff_cache",
        ".mypy_cache",
        ".DS_Store",
        "node_modules",
        ".venv",
        ".tox",
    }
    | {".git", ".polydeukes"}
)
_MOST_FILES_WALKED = 20_000
_PATH_KEYS = ("path", "file", "target", "dest", "source", "dir", "folder")


class Protection:
    """The protected entries of one project, ready to be matched against paths."""

    def __init__(self, root: str, entries: Iterable[ProtectedEntry], *, on_disk: bool) -> None:
        """Prepare the entries.

        With `on_disk`, the working tree is as the write will find it, so links count.
        """
        self._root = root
        self._on_disk = on_disk
        self._entries = list(entries)
        self._real_folders = {root: root}
        flags = "i" if _IGNORES_CASE else ""
        globs = (each for each in self._entries if each.get("pattern"))
        self._globs = [(each["entry"], compile_pattern(each["pattern"], flags)) for each in globs]

    def entry_for(self, path: str, *, recursive: bool = False, follows: bool = True) -> str | None:
        """Return the entry that a write to this path would touch, if any.

        With `recursive`, all below it is affected too. With `follows`, a link at its end is written through.
        """
        places = self._readings(os.path.join(self._root, path), follows)
        found = next(filter(None, (self._entry_at(place, recursive) for place in places)), None)
        if found is None and recursive and self._globs and self._on_disk:
            below = (self._glob_for(file) for file in files_below(places[-1], _MOST_FILES_WALKED))
            return next(filter(None, below), None)
        return found

    def entry_in_arguments(self, arguments: Any) -> str | None:
        """Return the entry that a tool's arguments name, for a tool that does not say what it changes.

        Its path arguments are read; if it has none, all of them are.
        """
        strings = list(_strings(arguments, ""))
        paths = [text for key, text in strings if any(word in key.lower() for word in _PATH_KEYS)]
        words = paths or [word for _, text in strings for word in (text, *mentions(text))]
        found = (self.entry_for(word, recursive=True) for word in dict.fromkeys(words) if word.strip("./"))
        return next(filter(None, found), None)

    @cached_property
    def _places(self) -> list[tuple[str, str]]:
        found = []
        for each in (each for each in self._entries if not each.get("only_pattern")):
            entry = each["entry"]
            spots = [os.path.expanduser(entry)] if entry[0] in "~/" or entry[1:2] == ":" else []
            # In a config, a leading slash may also mean the root.
            spots += [] if spots and each.get("unlisted") else [f"{self._root}{os.sep}{entry.lstrip('/')}"]
            found += [(entry, _folder_form(place)) for spot in spots for place in self._readings(spot, True)]
        return found

    def _readings(self, path: str, follows: bool) -> list[str]:
        written = os.path.normpath(path)
        if not self._on_disk or "\0" in path or len(path) >= 4096:
            return [written]
        folder, _, name = path.rstrip(os.sep).rpartition(os.sep)
        real = os.path.normpath(f"{self._real(folder)}{os.sep}{name}")
        target = [os.path.realpath(real)] if follows and os.path.islink(real) else []
        return list(dict.fromkeys([written, real, *target]))

    def _real(self, folder: str) -> str:
        """Return `realpath` from a cache, as every entry would look at the same few folders again."""
        if folder not in self._real_folders:
            parent, _, name = folder.rpartition(os.sep)
            place = f"{self._real(parent)}{os.sep}{name}" if parent else folder
            is_plain = name not in ("", ".", "..") and not os.path.islink(place)
            self._real_folders[folder] = (
                place if is_plain else os.path.realpath(place or os.sep).rstrip(os.sep)
            )
        return self._real_folders[folder]

    def _entry_at(self, path: str, recursive: bool) -> str | None:
        folder = _folder_form(path)
        for entry, place in self._places:
            if folder.startswith(place) or (recursive and place.startswith(folder)):
                return str(entry)
        return self._glob_for(path)

    def _glob_for(self, path: str) -> str | None:
        prefix = os.path.join(self._root, "")
        if not self._globs or not path.startswith(prefix):
            return None
        relative = in_units(path.removeprefix(prefix).replace(os.sep, "/"))
        return next((entry for entry, regex in self._globs if regex.find(relative)), None)


def mentions(text: str) -> list[str]:
    return text.translate(str.maketrans("=,()`<>;|&", " " * 10, "'\"")).split()


def files_below(folder: str, limit: int) -> Iterator[str]:
    """Yield the files below the folder, without caches and other by-products."""
    for parent, folders, names in os.walk(folder) if os.path.basename(folder) not in BY_PRODUCTS else ():
        folders[:] = [name for name in folders if name not in BY_PRODUCTS]
        for name in names[:limit]:
            yield os.path.join(parent, name)
        limit -= len(names)
        if limit <= 0:
            return


def _folder_form(path: str) -> str:
    return (path.lower() if _IGNORES_CASE else path).rstrip(os.sep) + os.sep


def _strings(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, each in value.items() if isinstance(value, dict) else ((key, each) for each in value):
            yield from _strings(each, name)
