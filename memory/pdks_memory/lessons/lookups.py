"""Answer memory's questions about the lessons of the working tree."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.text import one_line, well_formed
from pdks_memory.lessons.folder import is_lesson, missing_among, read_lessons
from pdks_memory.lessons.lesson import Lesson, spell_tie
from pdks_memory.lessons.staleness import live_ties

Json = dict[str, Any]

LESSON = "lesson"
LONGEST_LESSON = 1000
_LIKE_PATHS = ("paths", "path", "files", "filepaths", "globs")


class Lessons:
    """A project's lessons, with its renamed files followed."""

    def __init__(self, root: str) -> None:
        try:
            self.all = read_lessons(root)
            self._renames = _renames(root, self.all)
            self._live = {it.path: live_ties(root, it, self._renames) for it in self.all}
        except OSError as error:
            raise PdksError(f"Cannot read {error.filename}: {error.strerror}.", "Allow it.") from None

    def files_of(self, lesson: Lesson) -> list[str]:
        return [self._renames.get(file, file) for file in lesson.files]

    def is_stale(self, lesson: Lesson) -> bool:
        return bool(lesson.ties) and not self._live[lesson.path]

    def about(self, files: Collection[str]) -> list[Json]:
        """Return the lessons on these files as results of precedent, the stale ones last."""
        found = [it for it in self.all if any(file in files for file in self.files_of(it))]
        return [self._result(lesson) for lesson in sorted(found, key=self.is_stale)]

    def violations(self) -> Iterator[dict[str, str]]:
        for lesson in filter(self.is_stale, self.all):
            detail = f"gone: {', '.join(map(spell_tie, lesson.ties))}"
            yield {"rule": "stale-lesson", "id": _id_of(lesson), "detail": well_formed(detail)}
        for lesson in self.all:
            if key := _meant_as_paths(lesson.unread):
                detail = f"`{key}` is not read: start the line with `paths:`"
                yield {"rule": "untied-lesson", "id": _id_of(lesson), "detail": detail}

    def _result(self, lesson: Lesson) -> Json:
        return as_result(lesson, self.files_of(lesson)) | {"stale": self.is_stale(lesson)}


def as_result(lesson: Lesson, files: list[str]) -> Json:
    return {
        "kind": LESSON,
        "id": _id_of(lesson),
        "path": well_formed(lesson.path),
        "title": well_formed(f"Lesson on {', '.join(files)}"),
        "passage": one_line(lesson.text, LONGEST_LESSON),
    }


def with_stale_marked(root: str, results: list[Json]) -> list[Json]:
    """Return the results of a search, with `stale` set on each lesson whose code is gone."""
    if not any(is_lesson(result["path"]) and result["kind"] != LESSON for result in results):
        return results
    lessons = Lessons(root)
    stale = {lesson.path for lesson in lessons.all if lessons.is_stale(lesson)}
    return [result | {"stale": True} if result["path"] in stale else result for result in results]


def with_lessons_linted(root: str, violations: list[dict[str, str]]) -> list[dict[str, str]]:
    """Add the lessons' faults to the documents'. A lesson needs no type, and no link to its ticket."""
    kept = (
        it
        for it in violations
        if it["rule"] not in ("untyped", "unlinked") or not is_lesson(f"{it['id']}.md")
    )
    return [*kept, *Lessons(root).violations()]


def _renames(root: str, lessons: list[Lesson]) -> dict[str, str]:
    if not (missing := missing_among(root, {file for lesson in lessons for file in lesson.files})):
        return {}
    from pdks_memory.lessons.renames import renames_of

    return renames_of(root, missing)


def _meant_as_paths(front_matter: str) -> str | None:
    from difflib import get_close_matches

    keys: list[str] = re.findall(r"(?m)^[ \t]*(\w[\w-]*)", front_matter)
    return next((key for key in keys if get_close_matches(key.lower(), _LIKE_PATHS, cutoff=0.75)), None)


def _id_of(lesson: Lesson) -> str:
    return well_formed(lesson.path.removesuffix(".md"))
