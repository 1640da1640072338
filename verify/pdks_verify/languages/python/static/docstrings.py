"""Read the doctests of a module or a document, without running them."""

import ast
import doctest
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_core.text import squash
from pdks_verify.languages.python.static.syntax import root_of

_FENCE = re.compile(r"^[ \t]*(```|~~~).*$", re.MULTILINE)
_PYTESTS_FLAGS = re.compile(
    r"#\s*doctest:\s*\+(NUMBER|ALLOW_UNICODE|ALLOW_BYTES|FLOAT_CMP)\s*$", re.MULTILINE
)
_HOLDS_DEFINITIONS = ("block", "decorated_definition", "if_statement", "else_clause", "try_statement")


@dataclass(frozen=True)
class Docstring:
    """A docstring with its place and its examples."""

    path: str
    symbol: str
    """The qualified name of its function or class. It is empty for a module or a document."""
    line: int
    text: str
    code: str = ""
    """The source of what it describes."""

    @property
    def examples(self) -> list[doctest.Example]:
        try:
            return doctest.DocTestParser().get_examples(self.text)
        except ValueError:
            return []

    @property
    def steps(self) -> list[tuple[str, str]]:
        """Return each example's source and result, whatever their layout."""
        return [(squash(example.source), squash(example.want)) for example in self.examples]


def docstrings(path: str, text: str) -> dict[str, Docstring]:
    """Return them by symbol. A definition that has none gets an empty one."""
    if not path.endswith(".py"):
        return {"": Docstring(path, "", 1, _runnable(text))}
    root = root_of(text)
    found = {"": _docstring(path, "", root, root)}
    pending = [(child, "") for child in reversed(root.named_children)]
    while pending:
        node, scope = pending.pop()
        body = node.child_by_field_name("body")
        if node.type in ("function_definition", "class_definition") and body:
            symbol = scope + text_of(node.child_by_field_name("name"))
            # Overloads and a property's setter share the name, and only one of them has the examples.
            if symbol not in found or ">>>" not in found[symbol].text:
                found[symbol] = _docstring(path, symbol, node, body)
            pending += [(body, f"{symbol}.")] if node.type == "class_definition" else []
        elif node.type in _HOLDS_DEFINITIONS:
            pending += [(child, scope) for child in reversed(node.named_children)]
    return found


def _docstring(path: str, symbol: str, definition: Node, body: Node) -> Docstring:
    first = next((child for child in body.named_children if child.type != "comment"), None)
    if first and first.type == "expression_statement" and ">>>" in text_of(first):
        with suppress(SyntaxError, ValueError, TypeError), warnings.catch_warnings(action="ignore"):
            if isinstance(text := ast.literal_eval(text_of(first)), str):
                return Docstring(path, symbol, first.start_point[0] + 1, _runnable(text), text_of(definition))
    return Docstring(path, symbol, definition.start_point[0] + 1, "")


def _runnable(text: str) -> str:
    return _PYTESTS_FLAGS.sub("", _FENCE.sub("", text))
