"""Read Python with tree-sitter, which also takes syntax that is newer than our own interpreter."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pdks_core.languages import grammar_of, parse, text_of

BINDS_NAMES_AT_RUN_TIME = re.compile(
    r"\b(globals|locals|vars)\(\)\s*(\[[^\n]*\]\s*=(?!=)|\.(update|setdefault)\b)|[=,(]\s*globals\(\)\s*[,)\n]"
    r"|(?<![.\w])exec\(|sys\.modules\[__name__\]|\bglobal_enum\b|\._convert_\("
)
_MAY_NEVER_HOLD = re.compile(r"TYPE_CHECKING|MYPY|version|platform|\bPY_?\d|os\.name|^(False|0)$")


def root_of(text: str) -> Node:
    grammar = grammar_of("module.py")
    assert grammar
    return parse(grammar, text)


def enclosing(node: Node) -> Iterator[tuple[Node, Node]]:
    """Yield each ancestor, innermost first, with its child that leads to the node."""
    while parent := node.parent:
        yield parent, node
        node = parent


def is_guarded(node: Node, error: str) -> bool:
    """Return whether the code expects this error here, or runs only for a type checker or on some systems."""
    expected = re.compile(rf"\b({error})\b")
    for parent, child in enclosing(node):
        if parent.type == "try_statement" and child.type == "block":
            if any(expected.search(_heading(it)) for it in parent.children if it.type == "except_clause"):
                return True
        elif parent.type == "with_statement" and expected.search(_heading(parent)):
            return True
        elif parent.type in ("if_statement", "elif_clause") and child.type.endswith(("block", "clause")):
            condition = text_of(parent.child_by_field_name("condition"))
            is_the_real_branch = condition.endswith("TYPE_CHECKING") and child.type != "block"
            if _MAY_NEVER_HOLD.search(condition) and not is_the_real_branch:
                return True
    return False


def _heading(statement: Node) -> str:
    words = [text_of(it) for it in statement.named_children if it.type not in ("block", "comment")]
    return " ".join(words) or "BaseException"
