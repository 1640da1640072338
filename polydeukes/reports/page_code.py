"""Draw a line of code for the page: coloured, with what an edit changed and what cannot be seen."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, takewhile
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from polydeukes.reports.diffs import DiffRow

WIDEST_LINE = 400
# Well-worn lexers only: the code is a stranger's, and a careless pattern can take minutes on one line.
_SUFFIXES = {
    "c",
    "cpp",
    "cs",
    "css",
    "go",
    "java",
    "js",
    "json",
    "py",
    "rb",
    "rs",
    "sh",
    "toml",
    "ts",
    "yaml",
}
_SAME_AS = {"cjs": "js", "h": "c", "jsx": "js", "mjs": "js", "pyi": "py", "tsx": "ts", "yml": "yaml"}
_COLOURS = (
    (Comment, "comment"),
    (String, "string"),
    (Number, "constant"),
    (Keyword.Constant, "constant"),
    (Name.Builtin, "constant"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Function, "name"),
    (Name.Class, "name"),
    (Name.Decorator, "name"),
    (Name.Tag, "name"),
)
_UNSEEN_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")


class StyledText(NamedTuple):
    """A run of text in one style."""

    text: str
    style: str


def spelled_out(text: str) -> str:
    """Spell out invisible characters. A browser also hides or obeys zero-width and directional marks."""
    return re.sub(r"[^\t\n -~]", lambda it: ascii(it[0])[1:-1] if _is_unseen(it[0]) else it[0], text)


def pieces(line: str, path: str, edited: range = range(0)) -> list[StyledText]:
    shown = line[:WIDEST_LINE]
    styles = _colours(shown, path)
    for at in edited[: max(0, len(shown) - edited.start)]:
        styles[at] = f"{styles[at]} edited".lstrip()
    if not shown.isprintable():
        styles = ["unseen" if _is_unseen(char) else it for char, it in zip(shown, styles, strict=True)]
    found, start = [], 0
    for style, run in groupby(styles):
        stop = start + len(list(run))
        found.append(StyledText(shown[start:stop], style))
        start = stop
    if len(line) > len(shown):
        found.append(StyledText(f" … {len(line) - len(shown):,} more characters", "comment"))
    return found


def edited_spans(rows: Sequence[DiffRow]) -> list[range]:
    """Return, for each row, the part that differs from the row that it replaces or is replaced by."""
    spans = [range(0)] * len(rows)
    for old, new in _pairs(rows):
        before, after = (re.findall(r"\w+|\W", rows[at].text[:WIDEST_LINE]) for at in (old, new))
        start = _shared_start(before, after)
        end = _shared_start(before[len(start) :][::-1], after[len(start) :][::-1])
        opening, ending = "".join(start), "".join(end)
        if (opening + ending).strip():
            for at, words in ((old, before), (new, after)):
                spans[at] = range(len(opening), len("".join(words)) - len(ending))
    return spans


def _shared_start(one: list[str], other: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda it: it[0] == it[1], zip(one, other, strict=False))]


def _pairs(rows: Sequence[DiffRow]) -> Iterator[tuple[int, int]]:
    """Pair removed and added rows. Only where as many lines come as go is it plain which became which."""
    for edit in re.finditer(r"(-+)(\+*)", "".join(row.mark for row in rows)):
        if len(edit[1]) == len(edit[2]):
            yield from zip(range(*edit.span(1)), range(*edit.span(2)), strict=True)


def _is_unseen(char: str) -> bool:
    return char != "\t" and unicodedata.category(char) in _UNSEEN_CATEGORIES


def _colours(line: str, path: str) -> list[str]:
    """Colour one line by itself, as a hunk that starts inside a string would otherwise turn inside out."""
    colours = [""] * len(line)
    suffix = path.rpartition(".")[2]
    if (language := _SAME_AS.get(suffix, suffix)) in _SUFFIXES:
        for start, kind, text in _lexer(language).get_tokens_unprocessed(f"{line}\n"):
            span = slice(start, start + len(text))
            colours[span] = [_colour(kind)] * len(colours[span])
    return colours


@cache
def _colour(kind: tuple[str, ...]) -> str:
    return next((colour for family, colour in _COLOURS if kind[: len(family)] == family), "")


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language)
