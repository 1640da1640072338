"""Edit one value of a JSON document, and leave every other character as its author wrote it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

Place = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_TRAILING_COMMA = r",(?=\s*[\]}])"
_REST_OF_LINE = re.compile(r"[ \t]*(,?)[ \t]*(?=\r?\n)")


def without_comments(text: str) -> str:
    """Put blanks in place of each comment, so that all else stays at its line and column."""
    return _blanked(_COMMENT, text)


def without_trailing_commas(text: str) -> str:
    return _blanked(_TRAILING_COMMA, text)


def _blanked(pattern: str, text: str) -> str:
    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\r\n]", " ", found[0])

    return re.sub(f"{_STRING}|{pattern}", blank, text)


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


@dataclass(frozen=True)
class JsonText:
    """A JSON document that is edited as text."""

    text: str
    """Valid JSON, perhaps after a byte order mark, and perhaps with comments and trailing commas."""

    @property
    def data(self) -> Any:
        return _DECODER.raw_decode(self._plain, self._skip(0))[0]

    def has_comment(self, place: Place = ()) -> bool:
        """Say whether there is a comment within the item at `place`, or else anywhere."""
        if not place:
            return self._has_comment(0, len(self.text))
        item = next(item for item in self._container(place[:-1])[1] if item.key == place[-1])
        return self._has_comment(item.start, item.end)

    def put(self, place: Place, value: object) -> "JsonText":
        """Replace what is at `place`, or else append to the container that `place` is in."""
        opening, items, closing = self._container(place[:-1])
        if old := next((item for item in items if item.key == place[-1]), None):
            return self._splice(old.value, old.end, self._render(value, self._margin(old.start)))
        label = f"{json.dumps(place[-1])}: " if isinstance(place[-1], str) else ""
        if items:
            margin = self._margin(items[-1].start)
            return self._appended(items[-1].end, f"{margin or ' '}{label}{self._render(value, margin)}")
        line = self.text[:opening].rpartition("\n")[2]
        outer = self._newline + line[: len(line) - len(line.lstrip(" \t"))]
        margin, start = outer + self._indent, len(self.text[:closing].rstrip())
        return self._splice(start, closing, margin + label + self._render(value, margin) + outer)

    def without(self, place: Place) -> "JsonText":
        """Remove an item with its comma. The comments around it stay."""
        opening, items, closing = self._container(place[:-1])
        at = [item.key for item in items].index(place[-1])
        item = items[at]
        before = items[at - 1].end if at else opening + 1
        after = items[at + 1].start if item is not items[-1] else closing
        if not (self._has_comment(before, item.start) or self._has_comment(item.end, after)):
            if len(items) == 1:
                return self._splice(before, after, "")
            return self._splice(before, item.end, "") if at else self._splice(item.start, after, "")
        own_comma = self._bare.find(",", item.end, after)
        comma = own_comma if own_comma >= 0 else self._bare.find(",", before, item.start)
        rest = self._splice(comma, comma + 1, "") if comma >= 0 else self
        start, end = (each - (0 <= comma < item.start) for each in (item.start, item.end))
        # The line break before it may be all that ends a comment.
        takes_its_margin = _REST_OF_LINE.match(rest.text, end) or not self._has_comment(before, item.start)
        return rest._splice(len(rest.text[:start].rstrip()) if takes_its_margin else start, end, "")

    def _appended(self, last_end: int, new: str) -> "JsonText":
        """Add an item after the last one, and after a comment that ends its line."""
        rest = _REST_OF_LINE.match(self._bare, last_end)
        if not (rest and new[0] in "\r\n" and self._ends_with_comment(last_end, rest.end())):
            return self._splice(last_end, last_end, f",{new}")
        if rest[1]:
            return self._splice(rest.end(), rest.end(), f"{new},")
        return self._splice(rest.end(), rest.end(), new)._splice(last_end, last_end, ",")

    def _ends_with_comment(self, start: int, end: int) -> bool:
        whole = re.fullmatch(rf"(?:[ \t,]|{_COMMENT})*", self.text[start:end])
        return bool(whole) and self._has_comment(start, end)

    def _has_comment(self, start: int, end: int) -> bool:
        return self.text[start:end] != self._bare[start:end]

    @cached_property
    def _bare(self) -> str:
        return without_comments(self.text)

    @cached_property
    def _plain(self) -> str:
        return without_trailing_commas(self._bare)

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    @property
    def _indent(self) -> str:
        first = re.search(r'\n([ \t]+)"', self.text)
        return first[1] if first else "  "

    def _margin(self, start: int) -> str:
        """Return the line break and indent before an item; empty if it does not begin its line."""
        _, newline, indent = self.text[:start].rpartition("\n")
        return self._newline + indent if newline and not indent.strip() else ""

    def _render(self, value: object, margin: str) -> str:
        return json.dumps(value, indent=self._indent if margin else None).replace("\n", margin)

    def _splice(self, start: int, end: int, new: str) -> "JsonText":
        return JsonText(self.text[:start] + new + self.text[end:])

    def _skip(self, at: int) -> int:
        between = _BETWEEN.match(self._plain, at)
        return between.end() if between else at

    def _container(self, place: Place) -> tuple[int, list[_Item], int]:
        opening = self._skip(0)
        for key in place:
            opening = next(item.value for item in self._items(opening) if item.key == key)
        items = self._items(opening)
        return opening, items, self._skip(items[-1].end if items else opening + 1)

    def _items(self, opening: int) -> list[_Item]:
        items: list[_Item] = []
        start = self._skip(opening + 1)
        while self.text[start] not in "]}":
            is_member = self.text[opening] == "{"
            key, key_end = _DECODER.raw_decode(self._plain, start) if is_member else (len(items), start)
            value = self._skip(key_end)
            items.append(_Item(key, start, value, _DECODER.raw_decode(self._plain, value)[1]))
            start = self._skip(items[-1].end)
        return items
