"""Write a new lesson into the project."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pdks_core.digest import digest
from pdks_core.errors import PdksError
from pdks_core.files import tree_path
from pdks_core.git.repository import GitError, Repository
from pdks_core.masking import MASK
from pdks_core.state import LESSONS_FOLDER
from pdks_core.text import for_terminal, one_line, well_formed
from pdks_memory.lessons.lesson import Lesson, parse_tie, render_lesson, spell_tie
from pdks_memory.lessons.lookups import LONGEST_LESSON, Lessons
from pdks_memory.lessons.staleness import code_in, has_name
from pdks_memory.lessons.wording import names_in, says_the_same
from polydeukes.hooks.own_writes import refusals_of_writes
from polydeukes.lessons.from_findings import draft_from
from polydeukes.lessons.masking import masked
from polydeukes.review.file_writes import FileWrite, write_all

_MOST_PATHS, _WORDS_IN_A_NAME, _LONGEST_NAME = 20, 6, 50


@dataclass(frozen=True)
class LessonRequest:
    """What the user asked to be remembered."""

    text: str = ""
    paths: Sequence[Path] = ()
    """Each is a file, and may end in `::NAME`."""
    finding: str | None = None
    anyway: bool = False
    by_agent: bool = False


@dataclass(frozen=True)
class AddedLesson:
    """A lesson as it was written."""

    lesson: Lesson
    is_masked: bool
    is_ignored: bool

    def data(self) -> dict[str, object]:
        path, paths = self.lesson.path, list(map(spell_tie, self.lesson.ties))
        named = {"id": path.removesuffix(".md"), "path": path}
        return {**named, "paths": paths, "text": self.lesson.text, "summary": self.text()}

    def text(self) -> str:
        about = ", ".join(map(spell_tie, self.lesson.ties))
        lines = [f"Wrote {self.lesson.path}" + (f", about {about}." if about else ".")]
        if not about:
            lines.append("It names no file, so only a search finds it.")
        if self.is_masked:
            lines.append(f"What looked like a secret now reads {MASK}.")
        sharing = f"Git ignores it. To share it, add `!{LESSONS_FOLDER}/` to .gitignore."
        return "\n".join([*lines, sharing if self.is_ignored else "Commit it to share it."])


def add_lesson(root: Path, asked: LessonRequest) -> AddedLesson:
    root, text, paths = root.resolve(), asked.text, asked.paths
    if asked.finding is not None:
        draft = draft_from(Repository.discover(root), asked.finding)
        text, paths = text or draft.text, paths or [draft.place]
    text = for_terminal(text).strip()
    _require_a_fitting_size(text, paths)
    ties = [tie for path in paths for tie in _ties(root, path, text)]
    safe = masked(text, root, [file for file, _ in ties])
    lesson = Lesson(f"{LESSONS_FOLDER}/{_name(safe, ties)}.md", safe, ties)
    _require_a_real_folder(root)
    _require_news(root, lesson, asked.anyway)
    content = render_lesson(lesson)
    if refused := refusals_of_writes(str(root), {lesson.path: content}, by_agent=asked.by_agent):
        way_out = (
            f"Nothing was written. A person can change the rule, or write the lesson in {LESSONS_FOLDER}/."
        )
        raise PdksError("\n".join(("The project's rules forbid this lesson:", *refused, way_out)))
    write_all(root, [FileWrite(lesson.path, None, content)])
    return AddedLesson(lesson, safe != text, _is_ignored(root, lesson.path))


def _require_a_fitting_size(text: str, paths: Sequence[Path]) -> None:
    if not re.search(r"\w", text):
        raise PdksError("The lesson is empty.", "Say in a sentence or two what to know, and why.")
    if len(text) > LONGEST_LESSON:
        fix = f"Say it in {LONGEST_LESSON:,} or fewer, or write a document and name that."
        raise PdksError(f"The lesson has {len(text):,} characters.", fix)
    if len(paths) > _MOST_PATHS:
        raise PdksError(f"The lesson names {len(paths):,} files.", f"Name {_MOST_PATHS} or fewer.")


def _ties(root: Path, path: Path, text: str) -> list[tuple[str, str]]:
    """Tie the lesson to the name after `::`; or to the file's names that the text has; or to the file."""
    given, _, name = str(path).partition("::")
    place = Path(os.path.realpath(given))
    file = tree_path(place.relative_to(root).as_posix()) if place.is_relative_to(root) else None
    shown = one_line(well_formed(given))
    if os.path.isdir(place):
        raise PdksError(f"{shown} is a folder.", "Name each file that the lesson is about.")
    if file is None:
        raise PdksError(f"{shown} is outside the project.", f"Name a file under {root}, and not in .git.")
    try:
        code = code_in(str(root), file)
    except OSError as error:
        raise PdksError(f"Cannot read {shown}: {error.strerror}.", "Allow it.") from None
    if code is None:
        raise PdksError(f"There is no file {shown}.", "Name one that exists.")
    if not name:
        return [(file, name) for name in names_in(text) if has_name(code, name)] or [(file, "")]
    tie = parse_tie(f"{file}::{name}")
    if not has_name(code, tie[1]):
        raise PdksError(f"{shown} has no {one_line(name)}.", "Name a function that it has, or only the file.")
    return [tie]


def _name(text: str, ties: list[tuple[str, str]]) -> str:
    """Name the file by its content, so that two branches choose one name only for one lesson."""
    words = "-".join(re.findall(r"[a-z0-9]+", text.lower())[:_WORDS_IN_A_NAME])
    return f"{words[:_LONGEST_NAME].rstrip('-') or 'lesson'}-{digest(text, ties)[:8]}"


def _require_a_real_folder(root: Path) -> None:
    folder = root / LESSONS_FOLDER
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        what = "a symbolic link, which could lead out of the project" if folder.is_symlink() else "a file"
        raise PdksError(f"{LESSONS_FOLDER} is {what}.", "Lessons need a folder of that name: move it away.")


def _require_news(root: Path, lesson: Lesson, anyway: bool) -> None:
    if os.path.lexists(root / lesson.path):
        raise PdksError(f"This lesson is there already: {lesson.path}.", "Edit that file to change it.")
    if anyway:
        return
    known = Lessons(str(root))
    for other in known.all:
        shares_a_file = not set(known.files_of(other)).isdisjoint(lesson.files)
        is_near = shares_a_file or not (other.ties and lesson.ties)
        if not known.is_stale(other) and says_the_same(lesson.text, other.text, is_near=is_near):
            raise PdksError(
                f'{other.path} says much the same: "{one_line(other.text, 300)}"',
                "Nothing was written. Edit that file, or keep both with --anyway (in a tool, `anyway`).",
            )


def _is_ignored(root: Path, path: str) -> bool:
    with suppress(GitError):
        listed = Repository.discover(root).ask(
            "ls-files", "-oi", "--exclude-standard", "--", str(root / path)
        )
        return bool(listed)
    return False
