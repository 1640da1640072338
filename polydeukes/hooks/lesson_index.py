"""Know which files have lessons, without reading every lesson at every edit."""

from __future__ import annotations

import os
from zlib import crc32

from pdks_core.state import load_json, save_json
from pdks_memory.lessons.folder import lesson_files, missing_among, read_lessons
from polydeukes.hooks import deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.project.places import Project

_FORMAT = 1
_SECONDS_FOR_RENAMES = 2


class LessonIndex:
    """The lessons of each file, and the present names of the files that were renamed.

    It is stored, and worked out anew when a lesson changes or one of their files comes or goes.
    """

    def __init__(self, project: Project, *, afresh: bool = False) -> None:
        root, place = project.root, os.path.join(project.folder(), "lessons.json")
        stored, stamp = {} if afresh else load_json(place), _stamp(root)
        self._by_file: dict[str, list[str]] = stored["files"] if stored.get("stamp") == stamp else _read(root)
        missing = missing_among(root, self._by_file)
        is_known = stored.get("missing") == missing and not missing_among(root, stored["renames"].values())
        self.renames: dict[str, str] = stored["renames"] if is_known else _renames(root, missing)
        present = {"stamp": stamp, "files": self._by_file, "missing": missing, "renames": self.renames}
        if present != stored:
            save_json(place, present)

    def lessons_of(self, file: str) -> list[str]:
        names = [file, *(old for old, new in self.renames.items() if new == file)]
        return sorted({lesson for name in names for lesson in self._by_file.get(name, ())})


def _stamp(root: str) -> list[int]:
    found = ((path, file.stat()) for path, file in lesson_files(root).items())
    listing = "".join(f"{path} {it.st_size} {it.st_ctime_ns}\n" for path, it in found)
    return [_FORMAT, crc32(os.fsencode(listing))]


def _read(root: str) -> dict[str, list[str]]:
    by_file: dict[str, list[str]] = {}
    for lesson in read_lessons(root):
        for file in lesson.files:
            by_file.setdefault(file, []).append(lesson.path)
    return by_file


def _renames(root: str, missing: list[str]) -> dict[str, str]:
    if not missing:
        return {}
    from pdks_memory.lessons.renames import renames_of

    try:
        return deadline.within(_SECONDS_FOR_RENAMES, lambda: renames_of(root, missing))
    except deadline.OverdueError:
        return {}
