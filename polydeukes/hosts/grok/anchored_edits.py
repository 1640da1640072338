"""Work out a file's text after Grok's `hashline_edit`, whose anchors are a line's number and its hash."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def edited(text: str, edits: Any) -> str | None:
    """Apply the edits, last line first, as the tool does. Return None if they cannot be read."""
    lines = text.split("\n")
    try:
        edits = json.loads(edits) if isinstance(edits, str) else edits
        spans = [_span(edit, lines) for edit in ([edits] if isinstance(edits, dict) else edits)]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    spans.sort(key=lambda span: span[0])
    for start, end, new in reversed(spans):
        lines[start:end] = new
    return "\n".join(lines)


def _span(edit: dict[str, Any], lines: list[str]) -> tuple[int, int, list[str]]:
    """Return where the edit starts and ends, and the lines that take that place."""
    content = edit["content"]
    if edit["op"] == "write":
        return 0, len(lines), content.split("\n")
    new = content.removesuffix("\n").split("\n")
    if edit["op"] == "insert_after":
        last = len(lines) if lines[-1] else len(lines) - 1
        after = last if edit["anchor"] == "EOF" else _number(edit["anchor"])
        return after, after, new
    return (
        _number(edit["anchor"]) - 1,
        _number(edit.get("end_anchor") or edit["anchor"]),
        new if content else [],
    )


def _number(anchor: str) -> int:
    return int(anchor.partition(":")[0])
