"""Compare lines of code by their words and operators, whatever their layout."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

Phrase = tuple[str, ...]
"""Up to three tokens in a row."""

_NO_LOGIC = re.compile(
    r"\s*(#(?![\[!])|//|/?\*+( |/|$)|__version__ ="
    r"|import |from \S+ import |use \S+;|(var|const) .*= require\()"
)
_PIECE = re.compile(
    r"""[ur]?(?P<quote>["'])(?P<text>(?:\\.|[^\\])*?)(?P=quote)"""
    r"|\s#\s.*|(?<=[;{},])\s+//.*|\s//\s+[A-Za-z]+ [A-Za-z]+ .*|\b(?:var|let|const)\b"
    r"""|(?P<token>\w+|[<>=!]=+|&&|\|\||[^\w\s'"`(){},;:.])"""
)
_IN_A_STRING = re.compile(r"""\w+|[^\w\s'"]""")
_LONGEST_LINE, _SHORTEST_TELLING = 500, 12


@lru_cache(maxsize=100_000)
def tokens(line: str) -> Phrase:
    """Return the line without what a formatter changes. A comment, import or version has no tokens."""
    if len(line) > _LONGEST_LINE or _NO_LOGIC.match(line):
        return ()
    pieces = _PIECE.finditer(line)
    found = (token for it in pieces for token in (it["token"], *_IN_A_STRING.findall(it["text"] or "")))
    return tuple(filter(None, found))


def tokens_of(lines: Iterable[str]) -> Phrase:
    return tuple(token for line in lines for token in tokens(line))


def telling_lines(lines: Iterable[str]) -> set[Phrase]:
    """Return the tokens of each line that is long enough to be known again elsewhere."""
    return {line for line in map(tokens, lines) if len(line) > 2 and len("".join(line)) >= _SHORTEST_TELLING}


def phrases(lines: Iterable[str]) -> Counter[Phrase]:
    return Counter(phrase for line in lines for phrase in _phrases_of(tokens(line)))


def only_in(these: Iterable[Sequence[str]], those: Iterable[Sequence[str]]) -> Counter[Phrase]:
    """Return the phrases that these runs of lines have beyond those, however the lines are wrapped."""
    others = Counter(phrase for run in those for phrase in _phrases_of(tokens_of(run)))
    return phrases(line for run in these for line in run) - others


def _phrases_of(row: Phrase) -> list[Phrase]:
    return [*zip(row), *pairwise(row), *zip(row, row[1:], row[2:], strict=False)]
