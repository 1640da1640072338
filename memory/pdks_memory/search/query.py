"""Turn any text into FTS5 phrases. Only letters and digits get through, so no text is syntax."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from pdks_core.text import squash, well_formed
from pdks_memory.index.terms import HAN, HANGUL, UNSPACED, folded, parts_of

_MOST_TERMS = 200
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about an and are as at be been being by can could did do does done for from had has have how i
        if in into is it its let lets may might must my no not of on or our shall should so still than that
        the their then there these they this those to was we were what when where which while who whom whose
        why will with without would you your""",
    )
)
# `\w` leaves out the marks that Hebrew, Arabic and the Indic scripts write inside words.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
# The patterns for other scripts take as long to compile as a search does, so ASCII has its own.
_WORD = rf"(?P<unspaced>[{UNSPACED}]+)|(?:[^\W{UNSPACED}]|[{_MARKS}])+"
_ASCII_WORD = r"(?P<unspaced>(?!))|\w+"
_CONTRACTION = re.compile(
    r"\b(?:ca|wo)n['\u2019]t\b|(?<=\w)(?:n['\u2019]t|['\u2019](?:s|re|ll|ve|d|m))\b", re.I
)
# A word of one character: a kanji between kana, or a Korean syllable before its particle.
_LONE_CHARACTER = (
    rf"(?<![{HAN}])[{HAN}](?![{HAN}])|^[{HANGUL}](?=(?:[은는이가을를의에로와과도만]|에서|으로)$)"
)


class Term(NamedTuple):
    """One word or phrase of a query."""

    phrase: str
    covers: frozenset[str]
    """The words of the query that a match of this phrase accounts for."""
    is_prefix: bool = False

    @property
    def expression(self) -> str:
        return f'"{self.phrase}"*' if self.is_prefix else f'"{self.phrase}"'


class SearchQuery(NamedTuple):
    """A question, as the terms to search for."""

    text: str
    terms: list[Term]
    is_keywords: bool
    """Nothing was dropped from it, so each word is taken to be wanted."""

    @property
    def words(self) -> frozenset[str]:
        return frozenset(word for term in self.terms for word in term.covers)

    @property
    def is_one_name(self) -> bool:
        return self.text.isascii() and " " not in self.text

    @property
    def expression(self) -> str:
        return " OR ".join(term.expression for term in self.terms)


def parse_query(text: str) -> SearchQuery:
    text = squash(well_formed(text).replace("\0", " "))
    chunks = _CONTRACTION.sub("", folded(text)).split()
    everything = _distinct(chunks, frozenset())
    telling = _distinct(chunks, _STOP_WORDS) or everything
    return SearchQuery(text, telling, is_keywords=len(telling) == len(everything))


def literal_query(names: list[str]) -> SearchQuery:
    """Return a query for any of these names, each with all its words in a row."""
    rows = ([part for word in _words(folded(name)) for part in _parts(word)] for name in names)
    phrases = dict.fromkeys(phrase for row in rows if (phrase := " ".join(row).lower()))
    terms = [Term(phrase, frozenset([phrase])) for phrase in phrases if phrase not in _STOP_WORDS]
    return SearchQuery(" ".join(names), terms[:_MOST_TERMS], is_keywords=False)


def _words(text: str) -> Iterator[re.Match[str]]:
    return re.finditer(_ASCII_WORD if text.isascii() else _WORD, text)


def _parts(word: re.Match[str]) -> list[str]:
    return list(word[0]) if word["unspaced"] else parts_of(word[0])


def _distinct(chunks: list[str], dropped: frozenset[str]) -> list[Term]:
    covered: dict[str, frozenset[str]] = {}
    for term in (term for chunk in chunks for term in _terms(chunk, dropped)):
        covered[term.phrase] = covered.get(term.phrase, frozenset()) | term.covers
    return [Term(*term) for term in islice(covered.items(), _MOST_TERMS)]


def _terms(chunk: str, dropped: frozenset[str]) -> Iterator[Term]:
    """Yield a chunk's terms: for `io::read_line`, each of its words, `readline`, and the words in a row."""
    in_a_row = []
    for word in _words(chunk):
        if run := word["unspaced"]:
            # With no dictionary to find words by, every two neighbours may be one.
            phrases = [" ".join(pair) for pair in pairwise(run)] or [run]
            yield from (Term(phrase, frozenset([phrase])) for phrase in phrases)
            yield from (Term(lone, frozenset()) for lone in re.findall(_LONE_CHARACTER, run))
            in_a_row += list(run)
            continue
        parts = [part.lower() for part in parts_of(word[0])]
        yield from (Term(part, frozenset([part])) for part in parts if part not in dropped)
        if len(parts) > 1:
            yield Term("".join(parts), frozenset(parts) - dropped)
        in_a_row += parts
    if len(in_a_row) > 1:
        yield Term(" ".join(in_a_row), frozenset())
