"""Find the lessons of base that are about some changed code."""

from collections.abc import Iterator, Sequence

from pdks_core.code_phrases import tokens_of
from pdks_core.snapshot import Snapshot
from pdks_memory.lessons.folder import is_lesson
from pdks_memory.lessons.lesson import Lesson, parse_lesson
from pdks_memory.lessons.lookups import as_result
from pdks_memory.lessons.renames import renames_up_to
from pdks_memory.precedent.closeness import ChangedPlace
from pdks_memory.precedent.kinds import Result


def lessons_on(snapshot: Snapshot, places: Sequence[ChangedPlace]) -> list[Result]:
    """Return the lessons that are tied to a changed name, then those tied to the whole of a changed file."""
    lessons = _lessons_of_base(snapshot)
    tied = sorted(
        (not name, lesson.path, name or file) for lesson in lessons for file, name in _met(lesson, places)
    )
    by_path = {lesson.path: as_result(lesson, lesson.files) for lesson in lessons}
    return [by_path[path] | {"why": f"It is a lesson on {subject}."} for _, path, subject in tied]


def _lessons_of_base(snapshot: Snapshot) -> list[Lesson]:
    """Return them tied to their files as base names those."""
    tree, commit = snapshot.base, snapshot.base_commit
    files = (path for path, entry in tree.entries.items() if entry.is_file and is_lesson(path))
    lessons = [parse_lesson(path, (tree.text(path) or "").encode()) for path in files]
    missing = {file for lesson in lessons for file in lesson.files if file not in tree}
    renames = renames_up_to(snapshot.repository, commit, missing) if commit else {}
    return [
        Lesson(it.path, it.text, ((renames.get(file, file), name) for file, name in it.ties))
        for it in lessons
    ]


def _met(lesson: Lesson, places: Sequence[ChangedPlace]) -> Iterator[tuple[str, str]]:
    for file, name in lesson.ties:
        for place in (place for place in places if place.path == file):
            is_inside = f".{name}." in f".{place.symbol}." or name.endswith(f".{place.symbol}")
            if is_inside or name in tokens_of(place.removed) or not (name or place.imitated_by):
                yield file, name
