"""Mask the keys in an answer, and make it small enough for a model's context."""

import json
import os
from typing import Any

from mcp.types import CallToolResult, TextContent

from pdks_core.redaction import Redactor, map_strings
from pdks_core.text import for_terminal, shorten
from polydeukes.mcp_server.tool import Answer, Json

LARGEST = 24_000
_LONGEST_ERROR = 4000
_EVER_SMALLER = ((20_000, 100), (4000, 50), (1000, 20), (400, 10), (200, 3))
"""The characters of a string, and the items of a list."""


def success(answer: Answer) -> CallToolResult:
    text, data = _masked([answer.text, answer.data])
    return CallToolResult(
        content=[TextContent(text=shorten(text, LARGEST))], structured_content=_fitted(data)
    )


def failure(message: str) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(text=shorten(_masked(message), _LONGEST_ERROR))], is_error=True
    )


def progress(line: str) -> str:
    return shorten(_masked(line), 300)


def _masked(data: Any) -> Any:
    """Mask keys before anything is cut, since half a key would not be recognised."""
    redact = Redactor(os.environ)
    return map_strings(lambda text: for_terminal(redact(text)), data)


def _fitted(data: Json) -> Json:
    if _fits(data):
        return data
    cuts = ({**_cut(data, *limits), "truncated": True} for limits in _EVER_SMALLER)
    return next(filter(_fits, cuts), {"truncated": True})


def _fits(data: Json) -> bool:
    return len(json.dumps(data, ensure_ascii=False)) <= LARGEST


def _cut(data: Any, characters: int, items: int) -> Any:
    if isinstance(data, dict):
        return {key: _cut(value, characters, items) for key, value in data.items()}
    if isinstance(data, list):
        return [_cut(item, characters, items) for item in data[:items]]
    return shorten(data, characters) if isinstance(data, str) else data
