"""Edit the inside of a text in the ways that the changed code itself suggests."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.differential.script import Script
from pdks_verify.languages.javascript.differential.steps import read_steps
from pdks_verify.languages.javascript.differential.syntax import field, key_of, parts_of, string_value

Table = tuple[str, ...]
"""The words that some code looks up, first those that stand for a falsy value."""
_FALSY = ("0", "false", "null", "undefined", '""', "''")
_WORD = re.compile(r"[^\W\d]+")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_MOST_WITH_A_WORD = 12
_BRACKETS = "<([{"
_OPENS = re.compile(r"[<(\[{]|[^\w\s]{2}")


def table_of(node: Node) -> Table:
    """Return the words of an enum's body, an object's keys, or an array of texts or of a map's entries."""
    if node.type not in ("enum_body", "object", "array"):
        return ()
    members = (_member(it, place) for place, it in enumerate(parts_of(node)))
    words = [word for word, value in sorted(members, key=lambda it: it[1] not in _FALSY)]
    return tuple(filter(_WORD.fullmatch, words))


def _member(node: Node, place: int) -> tuple[str, str]:
    """Return a member's word, and the code of its value. One that has no value stands for its place."""
    if node.type in ("pair", "enum_assignment"):
        return key_of(node), text_of(field(node, "value"))
    if node.type == "array" and len(entry := parts_of(node)) == 2:
        return string_value(entry[0]) or "", text_of(entry[1])
    return text_of(node) if node.type == "property_identifier" else string_value(node) or "", str(place)


def with_sibling_words(text: str, tables: Sequence[Table]) -> Iterator[str]:
    """Yield the text with a word that a table has replaced by each of the others, in the same case."""

    def replaced(word: re.Match[str], table: Table) -> Iterator[str]:
        others = (it for it in table if it.lower() != word[0].lower())
        cased = others if word[0] in table else (_in_case_of(word[0], it) for it in others)
        return (text[: word.start()] + it + text[word.end() :] for it in cased)

    return _in_turns(
        replaced(word, table)
        for word in _WORD.finditer(text)
        for table in tables
        if word[0].lower() in map(str.lower, table)
    )


def shortest_with_a_word(scripts: Iterable[Script], tables: Iterable[Table]) -> list[Script]:
    """Return a few scripts whose texts hold a table's word. Among many slow ones, they might never run."""
    words = {word.lower() for table in tables for word in table}

    def has_one(script: Script) -> bool:
        texts = " ".join(text for step in read_steps(script.steps) for text in step.texts)
        return not words.isdisjoint(_WORD.findall(texts.lower()))

    return list(islice(filter(has_one, sorted(scripts, key=lambda it: it.size)), _MOST_WITH_A_WORD))


def _in_case_of(model: str, word: str) -> str:
    return word.upper() if model.isupper() else word.capitalize() if model.istitle() else word.lower()


def cut_short(text: str, pieces: Sequence[str]) -> Iterator[str]:
    """Yield the text ending just after an opener, with and without a word before that.

    An opener is a bracket, or one of the `pieces` that starts with one or with two signs.
    A text in quotes inside the text is cut first, and keeps its quotes and all around them.
    """
    openers = [it for it in dict.fromkeys([*pieces, *_BRACKETS]) if _OPENS.match(it)]
    spans = [(it.start() + 1, it.end() - 1) for it in _QUOTED.finditer(text)]
    for start, end in (*spans, (0, len(text))):
        for at, opener in ((text.rfind(it, start, end), it) for it in openers):
            if at >= 0:
                yield text[: at + len(opener)] + text[end:]
                yield f"{text[:start]}text{opener}{text[end:]}"


def _in_turns(groups: Iterable[Iterable[str]]) -> Iterator[str]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))
