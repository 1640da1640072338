"""Find the passages of documents that state what some changed code does."""

import re
from collections.abc import Iterator, Sequence
from sqlite3 import Connection

from pdks_core.code_phrases import only_in
from pdks_memory.precedent.closeness import ChangedPlace
from pdks_memory.precedent.kinds import Result
from pdks_memory.precedent.lookups import passages_naming

_MOST_PLACES, _PASSAGES_READ, _SHORTEST_WORD = 20, 8, 4
_CONSTANT = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
_COMPOUND = re.compile(r"[^\W_]_[^\W_]|[a-z][A-Z]")
_KEYWORD = re.compile(r"self|this|None|True|False|null|true|false|return|else|with|from|function|async")


def documents_stating(db: Connection, places: Sequence[ChangedPlace]) -> list[Result]:
    """Return one passage from each document that speaks of the changed lines."""
    found: dict[str, Result] = {}
    for place in [place for place in places if not place.imitated_by][:_MOST_PLACES]:
        for result in _stating(db, place):
            found.setdefault(result["id"], result)
    return list(found.values())


def _stating(db: Connection, place: ChangedPlace) -> Iterator[Result]:
    differing = only_in([place.removed], [place.added]) + only_in([place.added], [place.removed])
    tokens = sorted({token for phrase in differing for token in phrase})
    words = [
        it for it in tokens if len(it) >= _SHORTEST_WORD and it.isidentifier() and not _KEYWORD.fullmatch(it)
    ]
    name = next((part for part in reversed(place.symbol.split(".")) if not part.startswith("__")), "")
    for result in passages_naming(db, name, _PASSAGES_READ):
        text = f"{result.pop('heading')} {result['passage']}"
        shared = [word for word in words if word != name and _is_written_as_code(word, text)]
        if shared and _is_written_as_code(name, text):
            yield result | {"why": f"It speaks of {name} and of `{shared[0]}`, which is on a changed line."}
    for constant in list(filter(_CONSTANT.fullmatch, words))[:_PASSAGES_READ]:
        for result in passages_naming(db, constant, _PASSAGES_READ):
            if _is_written_as_code(constant, f"{result.pop('heading')} {result['passage']}"):
                yield result | {"why": f"It speaks of `{constant}`, which is on a changed line."}


def _is_written_as_code(name: str, text: str) -> bool:
    """Return whether the text names it, and does not just use the same word."""
    word = re.escape(name)
    pattern = rf"\b{word}\b" if _COMPOUND.search(name) else rf"`[\w.~]*\b{word}[`(=]|\b{word}\(\)"
    return re.search(pattern, text) is not None
