"""Print, compare and order JSON values as JavaScript does."""

from __future__ import annotations

import json

from pdks_core.text import parse_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence
    from typing import Any

UNDEFINED = ...
BLANKS = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
_EXACT_DIGITS = 15


class SemanticVersion(str):
    """A version that prints as it was written, and is ordered by `sortable`."""

    sortable: str

    def __new__(cls, written: str, sortable: str) -> SemanticVersion:
        version = super().__new__(cls, written)
        version.sortable = sortable
        return version


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join("" if each is None else as_text(each) for each in value)
    if isinstance(value, dict):
        return "[object Object]"
    if is_number(value):
        return _number_text(value)
    return "undefined" if value is UNDEFINED else json.dumps(value)


def as_json(value: Any) -> str:
    return json.dumps(as_data(value), ensure_ascii=False, separators=(",", ":"))


def as_data(value: Any) -> Any:
    """Return what JSON can hold of the value."""
    if isinstance(value, list):
        return [as_data(each) for each in value]
    if isinstance(value, dict):
        return {key: as_data(each) for key, each in value.items()}
    if isinstance(value, float):
        is_finite = value - value == 0
        return None if not is_finite else int(value) if value.is_integer() and abs(value) < 1e21 else value
    return None if value is UNDEFINED else value


def identity(value: Any) -> Hashable:
    """Return a key that is equal for structurally equal values. In Python `True == 1`; here they differ."""
    if isinstance(value, bool):
        return (bool, value)
    if isinstance(value, list):
        return (list, *map(identity, value))
    if isinstance(value, dict):
        return frozenset((key, identity(each)) for key, each in value.items())
    scalar: Hashable = value
    return scalar


def order_keys(values: Sequence[Any]) -> Sequence[Any]:
    if all(map(is_number, values)):
        return values
    texts = (value.sortable if isinstance(value, SemanticVersion) else as_text(value) for value in values)
    return [text.encode("utf-16-be", "surrogatepass") for text in texts]


def parse_strict_json(text: str) -> Any:
    return parse_json(text, parse_constant=_refuse, parse_int=_whole_number)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _whole_number(digits: str) -> float:
    return int(digits) if len(digits) <= _EXACT_DIGITS else float(digits)


def _number_text(number: float) -> str:
    if isinstance(number, int) or number == 0:
        return str(int(number))
    text = repr(number).removesuffix(".0").replace("inf", "Infinity").replace("nan", "NaN")
    digits, _, exponent = text.partition("e")
    if not exponent:
        return text
    if not -7 < int(exponent) < 21:
        return f"{digits}e{int(exponent):+d}"
    from decimal import Decimal

    return f"{Decimal(text):f}"
