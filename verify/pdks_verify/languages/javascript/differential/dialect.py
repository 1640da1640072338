"""Read the values and errors that JavaScript's worker reports."""

import json
import re
from contextlib import suppress

from pdks_core.languages import text_of
from pdks_verify.differential.dialect import Dialect
from pdks_verify.differential.script import Raised
from pdks_verify.languages.javascript.differential.steps import read_step
from pdks_verify.languages.javascript.differential.syntax import parts_of

_SHAPES = {'"': "str", "[": "Array", "{": "Object", "/": "RegExp"}
_WORDS = {"true": "bool", "false": "bool", "NaN": "NaN", "null": "null", "undefined": "undefined"}


class JavaScriptDialect(Dialect):
    """Reads values as `inside/pdks_search_literals.cjs` writes them."""

    def shape(self, shown: str) -> str:
        if re.fullmatch(r"-?(\d.*(?<!n)|Infinity)", shown):
            return "float" if "." in shown else "int"
        named = re.match(r"(?:<|new )?([A-Za-z]\w*)", shown)
        return _WORDS.get(shown) or _SHAPES.get(shown[:1]) or (named[1] if named else "bigint")

    def text(self, shown: str) -> str | None:
        with suppress(ValueError):
            return str(json.loads(shown)) if shown.startswith('"') else None
        return None

    def items(self, shown: str) -> list[str] | None:
        # `includes` cannot tell these from their look-alikes.
        step = (
            read_step(shown)
            if shown.startswith("[") and not re.search(r"-0\b|NaN|undefined|[\[ ],", shown)
            else None
        )
        return [text_of(it) for it in parts_of(parts_of(step.node)[0])] if step else None

    def is_opaque(self, shown: str) -> bool:
        """Return whether it holds a stack trace, which any edit moves."""
        return "\\n    at " in shown

    def holds_an_error(self, shown: str) -> bool:
        return re.match(r'"\w*Error: ', shown) is not None

    def is_nothing(self, shown: str) -> bool:
        return shown in ("undefined", "null", "NaN", "new Date(NaN)")

    def has_size(self, shown: str) -> bool:
        return self.shape(shown) in ("str", "Array")

    def is_size(self, facet: str) -> bool:
        return facet.endswith(".length")

    def is_unbound_name(self, error: Raised) -> bool:
        return error.name == "ReferenceError"


DIALECT = JavaScriptDialect()
