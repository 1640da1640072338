"""Shorten code for a title, and keep what was varied in it. It knows only quotes, brackets and commas."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product

Place = tuple[str, ...]
"""The calls and brackets around a value, each with the value's position or key in it."""
_TOKEN = re.compile(r"""(['"`])(?:\\.|(?!\1)[^\\\n])*\1|[\w.]+|\s+|.""", re.DOTALL)
_WORD = re.compile(r"\w+|\S")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_BEFORE_A_VALUE = ("=", ":", ">", "?", "|", "or")
_LENGTHS_OF_TEXT = (60, 40, 24)
_LEAD = 8
_SHORT_ITEM, _TINY_ITEM = 20, 6
_DEEPEST = 20
_TOLERANCE = 1.4
"""Of the width, before short arguments are left out too."""


@dataclass
class _Item:
    """An argument, an element, or a whole statement: its tokens and the brackets in it."""

    pieces: list["str | _Brackets"] = field(default_factory=list)

    def __str__(self) -> str:
        return "".join(map(str, self.pieces)).strip()

    @property
    def inner(self) -> list["_Item"]:
        return [item for piece in self.pieces if isinstance(piece, _Brackets) for item in piece.items]

    def walk(self) -> Iterator["_Item"]:
        yield self
        for item in self.inner:
            yield from item.walk()


@dataclass
class _Brackets:
    opening: str
    items: list[_Item]
    closing: str = ""

    def __str__(self) -> str:
        return f"{self.opening}{', '.join(map(str, self.items)).rstrip()}{self.closing}"


class Abridger:
    """Tells what was varied from what a script started as, and cuts the rest first."""

    def __init__(self, original: Iterable[str]) -> None:
        lines = [line for step in original for line in step.split("\n")]
        self._known = {str(item) for line in lines for item in _read(line).walk()}
        self._texts = [it[0] for line in lines for it in _TOKEN.finditer(line) if it[1]]
        self._known |= set(self._texts)
        self._words = {word for line in lines for word in _WORD.findall(line)}

    def abridge(self, code: str, width: int) -> str:
        """Return the code in about this many characters, or in more if what was varied needs them."""
        whole, shortest = _read(code), code
        for drops, length in product((0, 1, 2), _LENGTHS_OF_TEXT):
            if len(shortest) <= width * (_TOLERANCE if drops == 2 else 1):
                break
            shortest = self._short(whole, length, drops)
        return shortest

    def varied_in(self, steps: Iterable[str], width: int) -> list[str]:
        """Return the statements, or the calls in them, that were given something new."""
        blocks = (list(map(_read, step.split("\n"))) for step in steps)
        # A block that is new throughout is a helper, which its user names.
        kept = (it for it in blocks if len(it) == 1 or not self._known.isdisjoint(filter(None, map(str, it))))
        lines = (line for block in kept for line in block)
        varied = [it for it in lines if self._known and str(it) not in self._known and self._is_new(it)]
        told = (re.sub(r"^(@|return )|[:;,]$", "", str(it)) for it in varied if re.search(r"\w", str(it)))
        return [_closed(self.abridge(it, width)) for it in told]

    def new_values(self, steps: Iterable[str]) -> set[str]:
        """Return the innermost arguments and elements that were varied."""
        items = (it for step in steps for item in _read(step).inner for it in item.walk())
        new = (it for it in items if self._known and self._is_new(it))
        return {str(it) for it in new if not any(map(self._is_new, it.inner))}

    def _is_new(self, item: _Item) -> bool:
        """Return whether it holds more than a shrunk or inlined form of the original."""
        leaves = (str(it) for it in item.walk() if not it.inner)
        is_unknown = any(leaf not in self._known and not self._is_cut_from_a_text(leaf) for leaf in leaves)
        return is_unknown or not self._words.issuperset(_WORD.findall(str(item)))

    def _is_cut_from_a_text(self, leaf: str) -> bool:
        return not leaf or (
            leaf[0] in "'\"`" and len(leaf) > 2 and any(leaf[1:-1] in it for it in self._texts)
        )

    def _short(self, item: _Item, length: int, drops: int) -> str:
        """Cut texts to this length. Leave out the long items that were not varied, or with 2 `drops` all."""
        shown = []
        for piece in item.pieces:
            if isinstance(piece, str):
                shown.append(self._short_text(piece, length))
                continue
            kept = [
                self._short(it, length, drops) if self._is_kept(it, index, drops) else "…"
                for index, it in enumerate(piece.items)
            ]
            inner = (it for index, it in enumerate(kept) if it != "…" or kept[index - 1 : index] != ["…"])
            shown.append(f"{piece.opening}{', '.join(inner).rstrip()}{piece.closing}")
        return "".join(shown).strip()

    def _is_kept(self, item: _Item, index: int, drops: int) -> bool:
        if not drops or len(str(item)) <= _TINY_ITEM:
            return True
        if not self._known:
            return index < 4 // drops
        return self._is_new(item) or (drops == 1 and (index == 0 or len(str(item)) <= _SHORT_ITEM))

    def _short_text(self, token: str, length: int) -> str:
        if len(token) <= length or token[0] not in "'\"`":
            return token
        text = token[1:-1]
        parting = max(
            (common_start(token, it) - 1 for it in self._texts if token not in self._known), default=0
        )
        start = min(max(parting - _LEAD, 0), max(len(text) - length, 0))
        return f"{token[0]}{excerpt(text, start, length)}{token[-1]}"


@lru_cache(maxsize=512)
def values_by_place(steps: tuple[str, ...]) -> list[tuple[Place, str]]:
    """Return the arguments and elements in the steps. Of a callback or a keyword, the value that ends it."""
    return [found for step in steps for found in _values_in(_read(step), ())]


def _values_in(item: _Item, around: Place) -> Iterator[tuple[Place, str]]:
    for before, piece in zip(["", *item.pieces], item.pieces, strict=False):
        for index, inner in enumerate(piece.items) if isinstance(piece, _Brackets) else ():
            key = re.match(r"\w+(?=\s*(:|=(?![=>])))", str(inner))
            place = (*around, f"{before if isinstance(before, str) else ''} {key[0] if key else index}")
            last = max((at + 1 for at, it in enumerate(inner.pieces) if it in _BEFORE_A_VALUE), default=0)
            yield place, str(_Item(inner.pieces[last:]))
            yield from _values_in(inner, place)


def excerpt(text: str, start: int, length: int) -> str:
    """Return a stretch of the text, with a mark for each end that was cut."""
    return f"{'…' * (start > 0)}{text[start : start + length]}{'…' * (start + length < len(text))}"


def common_start(one: str, other: str) -> int:
    """Return how many characters two texts start with alike."""
    parting = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(parting, min(len(one), len(other)))


def _closed(line: str) -> str:
    """Return the line with a mark and the closing brackets in place of the lines that it opens."""
    item, closings = _read(line), ""
    while item.pieces and isinstance(last := item.pieces[-1], _Brackets) and not last.closing:
        item, closings = last.items[-1], _CLOSING[_OPENING.index(last.opening)] + closings
    return f"{line}…{closings}" if closings else line


def _read(code: str) -> _Item:
    open_brackets = [_Brackets("", [_Item()])]
    for token in (found[0] for found in _TOKEN.finditer(code)):
        items, is_inside = open_brackets[-1].items, len(open_brackets) > 1
        if token in _OPENING and len(open_brackets) < _DEEPEST:
            open_brackets.append(_Brackets(token, [_Item()]))
            items[-1].pieces.append(open_brackets[-1])
        elif token in _CLOSING and is_inside:
            open_brackets.pop().closing = token
        elif token == "," and is_inside:
            items.append(_Item())
        else:
            items[-1].pieces.append(token)
    return open_brackets[0].items[0]
