"""Read what comments and warnings say about a definition."""

import re

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.languages.javascript.api.surface import Meaning
from pdks_verify.languages.javascript.differential.syntax import ancestors, callee_of, field, parts_of

_HOLDERS = (
    "program",
    "statement_block",
    "class_body",
    "object",
    "enum_body",
    "export_clause",
    "formal_parameters",
)
_INTERNAL = re.compile(r"@(internal|private|ignore|api private)\b")
_DEPRECATED = re.compile("deprecat", re.IGNORECASE)


def comment_before(node: Node | None) -> str:
    """Return the comment that stands just before the statement or member that holds the node."""
    if node is None:
        return ""
    lineage = [node, *ancestors(node)]
    holder = next((it for it in lineage if it.parent and it.parent.type in _HOLDERS), node)
    root = lineage[-1]
    before = (root.text or b"")[: holder.start_byte - root.start_byte].decode(errors="replace").rstrip()
    if before.endswith("*/"):
        return before[before.rfind("/*") :]
    lines = before.split("\n")
    start = next((at for at in range(len(lines), 0, -1) if not lines[at - 1].lstrip().startswith("//")), 0)
    return "\n".join(lines[start:])


def comments_on(found: Meaning) -> str:
    """Return the comments on the definition, and on each export that passes it on."""
    nodes = [it.node for it in found.chain if it.node]
    exports = [it.parent for it in nodes if it.type == "export_specifier"]
    return "\n".join(map(comment_before, [*nodes, *exports])).strip()


def is_internal(found: Meaning) -> bool:
    return _INTERNAL.search(comments_on(found)) is not None


def is_deprecated(found: Meaning) -> bool:
    """Return whether it has the tag, is wrapped by `deprecate`, or warns whatever its arguments."""
    node = found.definition.node
    statements = [it for it in parts_of(node and field(node, "body")) if it.type == "expression_statement"]
    warnings = map(text_of, [node and callee_of(node), *statements])
    return "@deprecated" in comments_on(found) or any(map(_DEPRECATED.search, warnings))


def is_parameter_deprecated(name: str, signature: Node, declarations: str) -> bool:
    """Return whether the tag is on the overload, on the parameter, or on a property of that name."""
    comment, word = comment_before(signature), re.escape(name)
    is_noted = any(_DEPRECATED.search(it) and re.search(rf"\b{word}\b", it) for it in comment.split("@param"))
    tagged = rf"@deprecated(?:(?!\*/).)*\*/\s*(readonly\s+)?{word}\??\s*[:(]"
    return "@deprecated" in comment or is_noted or re.search(tagged, declarations, re.DOTALL) is not None
