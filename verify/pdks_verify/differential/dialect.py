"""What the search must be told about a language's values and errors in order to compare them."""

import json
import math
import re
from abc import ABC, abstractmethod

from pdks_verify.differential.script import Raised

_FLOAT = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")


class Dialect(ABC):
    """Reads what one language's worker reports. Only `shape` is required.

    Every worker writes a value as a literal of its language, as `<Type>` if it has none, or as `!Name` for an
    error. A facet is an expression over the value, with `§` in the value's place.
    """

    @abstractmethod
    def shape(self, shown: str) -> str:
        """Return the value's type. The search knows `str`, `int`, `float` and `bool` by these names."""

    def text(self, shown: str) -> str | None:
        """Return the characters of a text, or None for another value. A proof may then assert a piece."""
        return None

    def text_like(self, shown: str, text: str) -> str:
        """Return a literal of the same type as `shown`, with these characters."""
        return json.dumps(text, ensure_ascii=False)

    def items(self, shown: str) -> list[str] | None:
        """Return the literals in a sequence, or None for another value."""
        return None

    def entries(self, shown: str) -> dict[str, str] | None:
        """Return the literals of a mapping's keys and values, or None for another value."""
        return None

    def are_alike(self, one: str, other: str) -> bool:
        """Return whether two literals are the same but for the last digits of their floats."""
        if one == other:
            return True
        ones, others = _FLOAT.split(one), _FLOAT.split(other)
        if self.shape(one) == "str" or ones[::2] != others[::2]:
            return False
        numbers = zip(map(float, ones[1::2]), map(float, others[1::2]), strict=True)
        return all(math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) for a, b in numbers)

    def is_opaque(self, shown: str) -> bool:
        """Return whether the literal is an encoding whose exact text nobody relies on."""
        return False

    def holds_an_error(self, shown: str) -> bool:
        """Return whether the value describes an error, so that a difference is only one of wording."""
        return False

    def is_nothing(self, shown: str) -> bool:
        """Return whether it is what the language gives in silence where there is no proper value."""
        return False

    def has_size(self, shown: str) -> bool:
        """Return whether the value is a text or a collection."""
        return False

    def is_size(self, facet: str) -> bool:
        """Return whether the facet only measures the value."""
        return False

    def is_field(self, facet: str) -> bool:
        """Return whether the facet reads a field, which may be the object's own business."""
        return False

    def is_debug_text(self, facet: str) -> bool:
        """Return whether the facet describes the value for developers."""
        return False

    def is_missing_item(self, error: Raised) -> bool:
        """Return whether the error says that a collection has no such index or key."""
        return False

    def is_unbound_name(self, error: Raised) -> bool:
        """Return whether the error says that a variable has no value."""
        return False
