"""Read the state of the protected files on disk."""

from __future__ import annotations

import os
import stat

from pdks_covenant.patterns.engine import compile_pattern, in_units
from pdks_covenant.protection import BY_PRODUCTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from pdks_covenant.policy_types import ProtectedEntry

    FileState = list[Any]
    """A path's entry, its mode, and a link's target or a name that changes with the file."""
    FileStates = dict[str, FileState]
    """By real path."""

MOST_FILES = 20_000


def scan(
    root: str, entries: list[ProtectedEntry], places: list[list[str]] | None = None
) -> FileStates | None:
    """Return the state of each protected file in the project, or None if there are too many to compare.

    Links are followed only where no `places` are given. A link that a call has made leads to files that
    were never protected, and they must not look new.
    """
    found: FileStates = {}
    pending = list(places_of(root, entries, {}) if places is None else places)
    pending += [
        [each["entry"], path] for each in entries if each.get("pattern") for path in _matching(root, each)
    ]
    while pending:
        entry, path = pending.pop()
        pending += [[entry, each] for each in _note(path, root, entry, found, follows=places is None)]
        if len(found) > MOST_FILES:
            return None
    return found


def places_of(root: str, entries: list[ProtectedEntry], files: FileStates) -> list[list[str]]:
    """Return each entry with where it really is today, and with where its links lead."""
    found = [
        [entry, os.path.realpath(path)] for path, (entry, mode, _) in files.items() if stat.S_ISLNK(mode)
    ]
    for entry in (
        each["entry"] for each in entries if not each.get("only_pattern") and "\0" not in each["entry"]
    ):
        folder, name = os.path.split(os.path.join(root, entry.removeprefix(root).lstrip("/")))
        is_there = folder != root and os.access(folder, os.F_OK)
        found.append([entry, os.path.join(os.path.realpath(folder) if is_there else folder, name)])
    return found


def _note(path: str, root: str, entry: str, found: FileStates, *, follows: bool) -> list[str]:
    """Return what it leads to."""
    try:
        details, folder = os.lstat(path), os.path.dirname(path)
        is_direct = (
            folder == root
            or (folder in found and stat.S_ISDIR(found[folder][1]))
            or os.path.realpath(folder) == folder
        )
        if path in found or not is_direct or not path.startswith(root + os.sep):
            return []
        if stat.S_ISLNK(details.st_mode) and _leads_to_a_file_outside(path, root):
            details = os.stat(path)
        if stat.S_ISLNK(details.st_mode):
            found[path] = [entry, details.st_mode, os.readlink(path)]
            return [os.path.realpath(path)] if follows else []
        if stat.S_ISDIR(details.st_mode):
            found[path] = [entry, details.st_mode, ""]
            return [f"{path}{os.sep}{name}" for name in os.listdir(path) if name not in BY_PRODUCTS]
    except (OSError, ValueError):
        return []
    if stat.S_ISREG(details.st_mode):
        found[path] = [entry, details.st_mode, version_of(details)]
    return []


def _leads_to_a_file_outside(link: str, root: str) -> bool:
    """Say whether a link leads out of the project.

    Such a link, as to a shared `.env`, stands for its file.
    """
    return os.path.isfile(link) and not os.path.realpath(link).startswith(root + os.sep)


def version_of(details: os.stat_result) -> str:
    return f"{details.st_size}-{details.st_ino}-{details.st_mtime_ns}-{details.st_ctime_ns}"


def version_at(path: str) -> str | None:
    return version_of(os.stat(path)) if os.access(path, os.F_OK) else None


def written_version_at(path: str) -> str | None:
    """Return a version that a change of mode or owner leaves as it is."""
    version = version_at(path)
    return version and version.rpartition("-")[0]


def changed_ns(seen: FileState) -> int:
    """Return when a file last changed; 0 for a folder or a link."""
    return int(seen[2].rpartition("-")[2]) if stat.S_ISREG(seen[1]) else 0


def size_of(version: str) -> int:
    return int(version.partition("-")[0])


def _matching(root: str, entry: ProtectedEntry) -> Iterator[str]:
    regex, pending = compile_pattern(entry["pattern"], ""), [entry["start"]]
    while pending:
        folder = pending.pop()
        try:
            children = [child for child in os.scandir(f"{root}/{folder}") if child.name not in BY_PRODUCTS]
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
    """Say whether it is an environment, or another checkout, in which another agent may be at work."""
    return any(child.name == "pyvenv.cfg" for child in children) or os.access(f"{folder}.git", os.F_OK)
