"""The protected files as they stand on disk."""

from __future__ import annotations

import os
import stat

from pdks_covenant.patterns.engine import compile_pattern, in_units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Survey = dict[str, list[Any]]
    """By real path: its entry, its mode, and a link's target or a name that changes with the file."""

MOST_FILES = 20_000
# Running a project makes these wherever its code is, and some are huge.
_BY_PRODUCTS = frozenset(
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


def survey(root: str, entries: list[dict[str, Any]]) -> Survey | None:
    """Of what lies in the project. None if there is more than can be compared on every call."""
    found: Survey = {}
    for each in entries:
        pending = [f"{root}{os.sep}{each['entry'].lstrip('/').removeprefix(root[1:] + os.sep)}"]
        pending = [] if each.get("only_pattern") else pending
        pending += _matching(root, each) if each.get("pattern") else ()
        while pending:
            pending += _note(pending.pop(), root, each["entry"], found)
            if len(found) > MOST_FILES:
                return None
    return found


def _note(path: str, root: str, entry: str, found: Survey) -> list[str]:
    """Returns what it leads to."""
    try:
        details = os.lstat(path)
        folder, name = os.path.split(path)
        if folder != root and folder not in found:
            path = os.path.join(os.path.realpath(folder), name)
        if path in found or not path.startswith(root + os.sep):
            return []
        if stat.S_ISLNK(details.st_mode):
            found[path] = [entry, details.st_mode, os.readlink(path)]
            return [os.path.realpath(path)]
        if stat.S_ISDIR(details.st_mode):
            found[path] = [entry, details.st_mode, ""]
            return [f"{path}{os.sep}{name}" for name in os.listdir(path) if name not in _BY_PRODUCTS]
    except (OSError, ValueError):
        return []
    if stat.S_ISREG(details.st_mode):
        found[path] = [entry, details.st_mode, version_of(details)]
    return []


def version_of(details: os.stat_result) -> str:
    return f"{details.st_size}-{details.st_ino}-{details.st_mtime_ns}-{details.st_ctime_ns}"


def _matching(root: str, entry: dict[str, Any]) -> Iterator[str]:
    regex, pending = compile_pattern(entry["pattern"], ""), [entry["start"]]
    while pending:
        folder = pending.pop()
        try:
            children = [child for child in os.scandir(f"{root}/{folder}") if child.name not in _BY_PRODUCTS]
        except OSError:
            continue
        if folder and _is_foreign(f"{root}/{folder}", children):
            continue
        descends = entry["depth"] is None or folder.count("/") + 1 < entry["depth"]
        for child in children:
            is_folder = child.is_dir(follow_symlinks=False)
            if regex.find(in_units(folder + child.name)) and not (is_folder and entry.get("only_pattern")):
                yield os.path.normpath(child.path)
            elif descends and is_folder:
                pending.append(f"{folder}{child.name}/")


def _is_foreign(folder: str, children: list[os.DirEntry[str]]) -> bool:
    """An environment, or another checkout, in which another agent may be at work."""
    return any(child.name == "pyvenv.cfg" for child in children) or os.access(f"{folder}.git", os.F_OK)
