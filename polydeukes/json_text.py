"""Edit one value of a JSON document, and leave every other character as its author wrote it."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

Place = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:\ufeff]*")


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


@dataclass(frozen=True)
class JsonText:
    """A JSON document that is edited as text."""

    text: str
    """Valid JSON, perhaps after a byte order mark."""

    @property
    def data(self) -> Any:
        return _DECODER.raw_decode(self.text, self._skip(0))[0]

    def put(self, place: Place, value: object) -> "JsonText":
        """Replace what is at `place`, or else append to the container that `place` is in."""
        opening, items, closing = self._container(place[:-1])
        if old := next((item for item in items if item.key == place[-1]), None):
            return self._splice(old.value, old.end, self._render(value, self._margin(old.start)))
        label = f"{json.dumps(place[-1])}: " if isinstance(place[-1], str) else ""
        if items:
            margin, end = self._margin(items[-1].start), items[-1].end
            return self._splice(end, end, f",{margin or ' '}{label}{self._render(value, margin)}")
        line = self.text[:opening].rpartition("\n")[2]
        outer = self._newline + line[: len(line) - len(line.lstrip(" \t"))]
        margin = outer + self._indent
        return self._splice(opening + 1, closing, margin + label + self._render(value, margin) + outer)

    def without(self, place: Place) -> "JsonText":
        opening, items, closing = self._container(place[:-1])
        at = [item.key for item in items].index(place[-1])
        if len(items) == 1:
            return self._splice(opening + 1, closing, "")
        if at == 0:
            return self._splice(items[0].start, items[1].start, "")
        return self._splice(items[at - 1].end, items[at].end, "")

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
        between = _BETWEEN.match(self.text, at)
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
            key, key_end = _DECODER.raw_decode(self.text, start) if is_member else (len(items), start)
            value = self._skip(key_end)
            items.append(_Item(key, start, value, _DECODER.raw_decode(self.text, value)[1]))
            start = self._skip(items[-1].end)
        return items
