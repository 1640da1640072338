"""Find and read a project's lessons, whether git tracks them yet or not."""

from __future__ import annotations

import os

from pdks_core.state import LESSONS_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pdks_memory.lessons.lesson import Lesson

_MOST_BYTES = 100_000


def is_lesson(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder == LESSONS_FOLDER and name.endswith(".md") and name != "README.md"


def lesson_files(root: str) -> dict[str, os.DirEntry[str]]:
    """Return each lesson's file by its path in the project. A link could lead anywhere, so it is none."""
    folder = os.path.join(root, LESSONS_FOLDER)
    if os.path.islink(folder) or not os.path.isdir(folder):
        return {}
    found = {
        f"{LESSONS_FOLDER}/{it.name}": it for it in os.scandir(folder) if it.is_file(follow_symlinks=False)
    }
    return {path: found[path] for path in sorted(found) if is_lesson(path)}


def read_lessons(root: str, paths: Iterable[str] | None = None) -> list[Lesson]:
    """Read the lessons at these paths, or else all."""
    from pdks_memory.lessons.lesson import parse_lesson

    lessons = []
    for path in lesson_files(root) if paths is None else paths:
        with open(os.path.join(root, path), "rb") as file:
            lessons.append(parse_lesson(path, file.read(_MOST_BYTES)))
    return lessons


def missing_among(root: str, files: Iterable[str]) -> list[str]:
    return sorted(file for file in files if not os.path.isfile(f"{root}/{file}"))
