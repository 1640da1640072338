"""Turn an offending item into a message and a place."""

from __future__ import annotations

import re

from pdks_covenant.rules.values import UNDEFINED, as_data, as_json, as_text
from pdks_covenant.rulings import Violation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.calls import FileEdit
    from pdks_covenant.rules.items import Item
    from pdks_covenant.rules.relations import Offender

_MOST_LOOKED_UP = 50


def breaks_of(entry: dict[str, Any], offending: list[Offender], change: FileEdit | None) -> list[Violation]:
    found = []
    for number, (item, side, before) in enumerate(offending):
        key, value, origin, line = item
        template = entry["messageBySide"][side] if "messageBySide" in entry else entry["message"]
        fills = {"key": key, "value": _shown(value), "before": "" if before is UNDEFINED else _shown(before)}
        if line and isinstance(value, str) and value.strip():
            # A match that opens with line breaks, as `\s*x` does, is meant by its first visible line.
            line += value.count("\n", 0, len(value) - len(value.lstrip()))
        line = line or origin.matched_at or (_line_in_data(item) if number < _MOST_LOOKED_UP else None)
        if line and change and change.line_numbers and origin.source in change.line_numbers:
            line = next(iter(change.line_numbers[origin.source][line - 1 : line]), None)
        each = Violation(_filled(template, fills), origin.path or (change.path if change else None), line)
        each.is_before = origin.source == "pre"
        each.relation, each.key, each.value, each.side = entry["id"], key, as_data(value), side
        found.append(each)
    return found


def _filled(template: str, fills: dict[str, str]) -> str:
    return re.sub(r"\{(key|value|before)\}", lambda name: fills[name[1]], template)


def _shown(value: Any) -> str:
    return as_json(value) if isinstance(value, dict | list) else as_text(value)


def _line_in_data(item: Item) -> int | None:
    """Return the line of a value or key that is written only once. Parsing forgets lines."""
    key, value, origin, _ = item
    words = [value] if isinstance(value, str) else []
    for word in filter(None, (*words, key.rpartition(".")[2] if not key.isdigit() else "")):
        for spelling in (f'"{word}"', word):
            if origin.text.count(spelling) == 1 and spelling != origin.text:
                return origin.text.count("\n", 0, origin.text.index(spelling)) + 1
    return None
