"""Work out a file's text after an edit, as the host's own tool would make it."""

from __future__ import annotations

import json

from pdks_core.text import parse_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_CURLED = {"'": "\u2018\u2019", '"': "\u201c\u201d"}


def replaced(text: str, old: str, new: str, *, every: bool) -> str | None:
    """Replace `old`, or return None if it is not there.

    Straight quotes match curly ones, and LF matches CRLF.
    """
    if not old:
        return new
    if "\r\n" in text and not ("\n" in old and "\r" not in old and old in text):
        old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
    if old not in text:
        start = text.translate(_STRAIGHT).find(old.translate(_STRAIGHT))
        if start < 0:
            return None
        old = text[start : start + len(old)]
        new = _curled_like(new, old)
    if not new and not old.endswith("\n"):
        old += next((end for end in ("\r\n", "\n") if old + end in text), "")
    return text.replace(old, new, -1 if every else 1)


def _curled_like(new: str, old: str) -> str:
    pairs = {straight: pair for straight, pair in _CURLED.items() if any(quote in old for quote in pair)}
    return "".join(
        pairs[letter][before not in " \t\n([{\u2013\u2014"] if letter in pairs else letter
        for before, letter in zip(f" {new}", new, strict=False)
    )


def notebook_edited(text: str, edit: dict[str, Any]) -> str | None:
    """Edit a cell. Return None if the text is no notebook, or has no such cell."""
    wanted, mode, source = edit.get("cell_id"), edit.get("edit_mode") or "replace", edit.get("new_source", "")
    try:
        notebook = parse_json(text)
        cells = notebook["cells"]
        named = (at for at, cell in enumerate(cells) if wanted in (cell.get("id"), f"cell-{at}"))
        at = next(named) if wanted else -1
        if mode == "delete":
            del cells[at]
        elif mode == "insert":
            cells.insert(
                at + 1, _with_source({"cell_type": "code", "source": "", "metadata": {}}, source, edit)
            )
        else:
            cells[at] = _with_source(cells[at], source, edit)
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration):
        return None
    written = json.dumps(notebook, indent=1, ensure_ascii=False) + ("\n" if text.endswith("\n") else "")
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def _with_source(cell: dict[str, Any], source: str, edit: dict[str, Any]) -> dict[str, Any]:
    cell = {**cell, "cell_type": edit.get("cell_type") or cell["cell_type"], "source": source}
    results: dict[str, Any] = {"execution_count": None, "outputs": []}
    return (
        cell | results
        if cell["cell_type"] == "code"
        else {key: cell[key] for key in cell if key not in results}
    )
