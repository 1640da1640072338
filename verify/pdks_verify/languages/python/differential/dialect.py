"""Read the values and errors that Python's worker reports."""

import re

from pdks_verify.differential.dialect import Dialect
from pdks_verify.differential.script import Raised

_SHAPES = {"'": "str", '"': "str", "b": "bytes", "[": "list", "(": "tuple", "{": "dict", "s": "dict"}
_PICKLE = ("b'\\x80", 'b"\\x80')
_ERROR = re.compile(r"(Error|Exception)\(")


class PythonDialect(Dialect):
    """Reads values as `repr` writes them, and errors by the names of the built-in exceptions."""

    def shape(self, shown: str) -> str:
        if shown in ("None", "True", "False"):
            return "None" if shown == "None" else "bool"
        if shown.startswith("<"):
            return shown.strip("<>").removeprefix("long ")
        return _SHAPES.get(shown[:1], "float" if "." in shown else "int")

    def is_opaque(self, shown: str) -> bool:
        return shown.startswith(_PICKLE)

    def holds_an_error(self, shown: str) -> bool:
        return _ERROR.search(shown) is not None

    def has_size(self, shown: str) -> bool:
        return self.shape(shown) in ("str", "bytes", "list", "tuple", "dict")

    def is_size(self, facet: str) -> bool:
        return facet.startswith("len(")

    def is_field(self, facet: str) -> bool:
        return "." in facet and not facet.endswith(")")

    def is_debug_text(self, facet: str) -> bool:
        return facet.startswith("repr")

    def is_missing_item(self, error: Raised) -> bool:
        return error.name in ("IndexError", "KeyError")

    def is_unbound_name(self, error: Raised) -> bool:
        return error.name in ("NameError", "UnboundLocalError")


DIALECT = PythonDialect()
