"""Define a lesson, and read and write its file.

Hooks cannot wait for a YAML library, so this reads only the forms that a list of paths takes.
"""

from __future__ import annotations

import json
import posixpath
import re

from pdks_core.text import decode_leniently, normalised

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    Tie = tuple[str, str]
    """A file from the project's root, and a name that it defines, or nothing for the whole file."""

_FRONT_MATTER = r"(?ms)\s*?^---[ \t]*\n(.*?)^---[ \t]*$"
_PATHS = r"(?m)^paths?[ \t]*:(.*(?:\n(?:[-\s#\]].*|$))*)"
_QUOTED = r'"(?:[^"\\\n]|\\.)*"' + r"|'(?:[^'\n]|'')*'"
_IN_A_BLOCK = rf"(?m)^[ \t]*(?:-[ \t]+)?({_QUOTED}|[^\s#].*?(?=[ \t]+#|[ \t]*$))"
_IN_BRACKETS = rf"(?m)#.*|({_QUOTED}|[^\s,\[\]][^,\]\n]*?(?=[ \t]+#|[ \t]*(?:[,\]]|$)))"


class Lesson:
    """What someone learnt, and the code that it is about. `path` is the lesson's own file."""

    def __init__(self, path: str, text: str, ties: Iterable[Tie], unread: str = "") -> None:
        self.path = path
        self.text = text
        self.ties = list(dict.fromkeys(ties))
        self.unread = unread
        """Its front matter, if that has no `paths`."""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(file for file, _ in self.ties))


def parse_lesson(path: str, content: bytes) -> Lesson:
    text = normalised(decode_leniently(content)).replace("\r", "\n")
    head = re.match(_FRONT_MATTER, text)
    listed = re.search(_PATHS, head[1]) if head else None
    ties = map(parse_tie, _items(listed[1])) if listed else ()
    return Lesson(
        path, text[head.end() if head else 0 :].strip(), ties, head[1] if head and not listed else ""
    )


def render_lesson(lesson: Lesson) -> bytes:
    items = "".join(f"\n  - {_quoted(spell_tie(tie))}" for tie in lesson.ties)
    return f"---\npaths:{items or ' []'}\n---\n\n{lesson.text}\n".encode()


def parse_tie(written: str) -> Tie:
    file, _, name = written.partition("::")
    return posixpath.normpath(file.replace("\\", "/")), name.removesuffix("()")


def spell_tie(tie: Tie) -> str:
    return "::".join(filter(None, tie))


def _items(value: str) -> Iterator[str]:
    pattern = _IN_BRACKETS if value.lstrip().startswith("[") else _IN_A_BLOCK
    return filter(None, map(_unquoted, re.findall(pattern, value)))


def _unquoted(item: str) -> str:
    if not re.fullmatch(_QUOTED, item):
        return item
    if item[0] == "'":
        return item[1:-1].replace("''", "'")
    try:
        return str(json.loads(item))
    except ValueError:
        return item[1:-1]


def _quoted(item: str) -> str:
    """Quote all but a usual path, since YAML reads `true`, `1.5` or `a: b` as something else."""
    return item if re.fullmatch(r"[^\W\d][\w-]*[./][\w./-]+(::[\w.]+)?", item) else json.dumps(item)
