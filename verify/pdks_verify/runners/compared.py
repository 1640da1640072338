"""Tell how two values differ from the way that a test runner printed them."""

import math
import re

from pdks_verify.runners.report import Compared

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`"""
_TOKEN = re.compile(rf"{_STRING}|[\w.+-]+|\S", re.DOTALL)
_FRACTION = re.compile(r"[+-]?\d+(\.\d+(e[+-]?\d+)?|e[+-]?\d+)")
_OPENING, _CLOSING = ("[", "{", "("), ("]", "}", ")")
_LONGEST_SHOWN = 2000


def compare(left: str, right: str) -> Compared:
    shown = Compared(left=left[:_LONGEST_SHOWN], right=right[:_LONGEST_SHOWN])
    ones, others = _TOKEN.findall(left), _TOKEN.findall(right)
    if ones == others or len(ones) != len(others):
        return shown
    if len(ones) > 1 and _in_any_order(ones) == _in_any_order(others):
        return shown.model_copy(update={"difference": "order"})
    kinds = {
        "value" if following == ":" else _difference(one, other)
        for one, other, following in zip(ones, others, [*ones[1:], ""], strict=True)
        if one != other
    }
    return shown.model_copy(update={"difference": kinds.pop()}) if len(kinds) == 1 else shown


def _difference(one: str, other: str) -> str:
    if all(len(token) > 1 and re.fullmatch(_STRING, token, re.DOTALL) for token in (one, other)):
        return "text"
    try:
        close = math.isclose(float(one), float(other), rel_tol=1e-9, abs_tol=1e-12)
    except ValueError:
        return "value"
    return "rounding" if close and any(map(_FRACTION.fullmatch, (one, other))) else "value"


def _in_any_order(tokens: list[str]) -> str:
    """Return the value with the items of each list and map sorted.

    Round brackets hold positions, not items.
    """
    levels: list[list[str]] = [[""]]
    for token in tokens:
        if token in _OPENING:
            levels.append([""])
        elif token in _CLOSING and len(levels) > 1:
            items = levels.pop()
            levels[-1][-1] += f"<{','.join(items if token == ')' else sorted(items))}{token}"
        elif token == ",":
            levels[-1].append("")
        else:
            levels[-1][-1] += f"{token} "
    return str(levels)
