"""Say whether the code that a lesson is about is still there."""

from __future__ import annotations

import os
import re

from pdks_core.text import decode_leniently

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from pdks_memory.lessons.lesson import Lesson, Tie

_MOST_BYTES = 5_000_000
_KEYWORDS = "def|class|fn|func|function|struct|enum|trait|interface|type|module|const|let|var|val|fun|sub"
_COMMENT_STARTS = ("# ", "//", "/*", "* ", "-- ")


def has_name(code: str, name: str) -> bool:
    """Say whether the code still defines, assigns or calls the name, in any language.

    Of `Cart.total`, the last part counts.
    """
    word = re.split(r"[.:#]", name)[-1]
    escaped = re.escape(word)
    pattern = rf"\b(?:{_KEYWORDS})\*? +(?:self\.)?{escaped}(?!\w)|(?<!\w){escaped}(?:[(<]| *[=:](?!=)| \()"
    lines = (line.lstrip() for line in code.split("\n") if word in line)
    return any(re.search(pattern, line) for line in lines if not line.startswith(_COMMENT_STARTS))


def code_in(root: str, file: str) -> str | None:
    """Return the text of a file of the project, or None if there is no such file."""
    place = os.path.join(root, file)
    if "\0" in file or os.path.isabs(file) or ".." in file.split("/") or not os.path.isfile(place):
        return None
    with open(place, "rb") as opened:
        return decode_leniently(opened.read(_MOST_BYTES))


def live_ties(root: str, lesson: Lesson, renames: Mapping[str, str]) -> list[Tie]:
    """Return the lesson's ties whose code is there, each under its file's present name."""
    ties = [(renames.get(file, file), name) for file, name in lesson.ties]
    code = {file: code_in(root, file) for file in dict(ties)}
    return [
        (file, name)
        for file, name in ties
        if (it := code[file]) is not None and (not name or has_name(it, name))
    ]
