"""Split any text into words much as a shell would, keeping the place of each character. It never fails."""

from __future__ import annotations

import re
from functools import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

Span = tuple[int, int]

_PART = r"""\$?'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|[^\s'"\\;&|<>()`$]++|[$'"]"""
_TOKEN = rf"(?s)\\\n|(?P<word>(?:{_PART})++)|(?P<end>\|\||[;&|()`\n])|<<<?"


class SplitWord:
    """A word of a command line, with the place of each of its characters."""

    def __init__(self, written: str, start: int) -> None:
        self.written = written
        self._start = start
        self.is_quoted = "'" in written or '"' in written or "\\" in written

    @cached_property
    def text(self) -> str:
        """Return the word without its quotes and escapes."""
        return "".join(self.written[end - 1] for _, end in self._places) if self.is_quoted else self.written

    @cached_property
    def _places(self) -> list[Span]:
        return list(_places_in(self.written))

    def spans_of(self, start: int, end: int) -> list[Span]:
        """Return where that part of `text` is written. The quotes between its pieces are left out."""
        spans: list[Span] = []
        for first, last in self._places[start:end] if self.is_quoted else [(start, end)]:
            joins = spans and spans[-1][1] == self._start + first
            spans.append((spans.pop()[0] if joins else self._start + first, self._start + last))
        return spans


def commands_in(text: str) -> Iterator[tuple[list[SplitWord], str]]:
    """Yield each simple command's words, and the operator that ends it. `<<` and `<<<` count as words."""
    words: list[SplitWord] = []
    for token in re.finditer(_TOKEN, text):
        if token["end"]:
            if words:
                yield words, token["end"]
            words = []
        elif token[0] != "\\\n":
            words.append(SplitWord(token[0], token.start()))
    if words:
        yield words, ""


def _places_in(written: str) -> Iterator[Span]:
    """Yield where each character of the word's text is written, with its backslash if it has one."""
    for part in re.finditer(_PART, written, re.DOTALL):
        at, end = part.span()
        quote = part[0][-1] if end - at > 1 and part[0][0] in "$'\"" else ""
        if quote:
            at, end = written.index(quote, at) + 1, end - 1
        while at < end:
            is_escape = written[at] == "\\" and (not quote or (quote == '"' and written[at + 1] in '"\\$`'))
            after = at + 2 if is_escape else at + 1
            yield at, after
            at = after
