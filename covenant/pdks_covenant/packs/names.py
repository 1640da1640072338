"""Match paths and names against a pack's lists, and say many names in a few words."""

from __future__ import annotations

import os
import re
from fnmatch import translate
from functools import cache

from pdks_core.text import some_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

MOST_COUNTED = 500
_MOST_NAMED = 6


class NameList:
    """Globs for paths. One with no `/` matches the last name, and any other the end of the path.

    A leading `/` or `~/` anchors a glob, and a trailing `/` is for folders only.
    """

    def __init__(self, globs: Iterable[str], home: str) -> None:
        self._globs = [home + glob[1:] if glob.startswith("~/") else glob for glob in globs]
        self._literal = {glob for glob in self._globs if not _is_pattern(glob)}
        self._patterns = [glob for glob in self._globs if _is_pattern(glob)]

    def has(self, path: str, *, is_folder: bool = False) -> bool:
        name = os.path.basename(path)
        if name in self._literal or (is_folder and f"{name}/" in self._literal):
            return True
        # Compiling every glob would take longer than all the rest, and few paths get past this.
        return any(
            longest_piece(glob) in path and _matches(glob, path, name, is_folder) for glob in self._patterns
        )

    def narrow(self, paths: list[str]) -> list[str]:
        """Drop most of the files that it does not have, far faster than `has` would."""
        halves = (glob.rstrip("/").rpartition("/") for glob in self._globs)
        pieces = [(longest_piece(above), re.escape(longest_piece(last))) for above, _, last in halves]

        @cache
        def search_in(folder: str) -> Callable[[str], object]:
            return re.compile("|".join(last for above, last in pieces if above in folder) or "/").search

        parts = (path.rpartition("/") for path in paths)
        return [folder + slash + name for folder, slash, name in parts if search_in(folder)(name)]

    def has_by_full_path(self, path: str) -> bool:
        return any(glob[0] == "/" and _regex(glob.rstrip("/"))(path) for glob in self._globs)


def is_within(path: str, folder: str) -> bool:
    return bool(folder) and f"{path}/".startswith(f"{folder.rstrip('/')}/")


def listed(names: Iterable[str], noun: str, plural: str = "") -> str:
    """Return a count and the first names, or an empty text if there are none."""
    found = list(dict.fromkeys(names))
    noun = noun if len(found) == 1 else plural or f"{noun}s"
    if len(found) >= MOST_COUNTED:
        return f"{MOST_COUNTED} {noun} or more, such as {', '.join(found[:_MOST_NAMED])}"
    return f"{len(found)} {noun} ({some_of(found, _MOST_NAMED)})" if found else ""


def _is_pattern(glob: str) -> bool:
    return any(mark in glob.rstrip("/") for mark in "*?[/")


def _matches(glob: str, path: str, name: str, is_folder: bool) -> bool:
    if glob.endswith("/") and not is_folder:
        return False
    glob = glob.rstrip("/")
    if "/" not in glob:
        return bool(_regex(glob)(name))
    return bool(_regex(glob if glob[0] == "/" else f"*/{glob}")(path if path[:1] == "/" else f"/{path}"))


@cache
def longest_piece(glob: str) -> str:
    """Return the longest text that every match of the glob holds."""
    return max(re.split(r"\[[^\]]*\]|[*?/~]", glob), key=len)


@cache
def _regex(glob: str) -> Callable[[str], object]:
    return re.compile(translate(glob)).match
