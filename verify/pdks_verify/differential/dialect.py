"""What the search must be told about a language's values and errors in order to compare them."""

from abc import ABC, abstractmethod

from pdks_verify.differential.script import Raised


class Dialect(ABC):
    """Reads what one language's worker reports. Only `shape` is required.

    Every worker writes a value as a literal of its language, as `<Type>` if it has none, or as `!Name` for an
    error. A facet is an expression over the value, with `§` in the value's place.
    """

    @abstractmethod
    def shape(self, shown: str) -> str:
        """Return the value's type. The search knows `str`, `int`, `float` and `bool` by these names."""

    def is_opaque(self, shown: str) -> bool:
        """Return whether the literal is an encoding whose exact text nobody relies on."""
        return False

    def holds_an_error(self, shown: str) -> bool:
        """Return whether the value describes an error, so that a difference is only one of wording."""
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
