"""Read a file's functions and constants, and mark statements so that a run shows which it reached."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from pdks_core.git.objects import Tree
from pdks_core.languages import lines_of, text_of, walk
from pdks_verify.differential.script import Spot
from pdks_verify.languages.javascript.differential.syntax import (
    FUNCTIONS,
    NAME,
    Edit,
    ancestors,
    edited,
    end_of,
    field,
    outermost,
    parts_of,
    untyped,
)
from pdks_verify.syntax.outline import outline_in

_BLOCKS = ("statement_block", "switch_case", "switch_default")
_BRANCHING = ("if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement")
_STATEMENT = re.compile(r"(?<!empty)_statement$|^(lexical|variable)_declaration$")
_NAMING = {"variable_declarator": "name", "assignment_expression": "left", "pair": "key"}
_CONSTANTS = ("variable_declarator", "public_field_definition", "field_definition", "enum_declaration")


@dataclass(frozen=True)
class SourceFunction:
    """A function that lies in no other. Those inside it are its details."""

    path: str
    name: str
    node: Node

    @cached_property
    def marked(self) -> list[Node]:
        """Return its statements, and the bodies of its functions."""
        return [it for it in walk(self.node) if _is_body(it) or _is_statement(it)]

    @cached_property
    def branches(self) -> dict[Node, Spot]:
        """Return the parts of expressions that may be skipped.

        They only tell paths apart, and are never reported. Their spots have negative numbers, as no line has.
        """
        return {it: (self.path, -it.start_byte) for it in walk(self.node) if _is_branch(it)}

    @property
    def spots(self) -> frozenset[Spot]:
        return frozenset([*((self.path, line_of(it)) for it in self.marked), *self.branches.values()])

    def branches_on(self, lines: Collection[int]) -> frozenset[Spot]:
        return frozenset(spot for it, spot in self.branches.items() if it.start_point.row + 1 in lines)

    @cached_property
    def code(self) -> str:
        return code_of(self.node)

    def spots_on(self, lines: Collection[int]) -> frozenset[Spot]:
        """Return, for each of its lines among these, the start of the innermost statement there."""
        found = set()
        for line in (it for it in lines_of(self.node) if it in lines):
            around = [line_of(it) for it in self.marked if line_of(it) <= line <= it.end_point.row + 1]
            found.add((self.path, max(around, default=line_of(self.marked[0]))))
        return frozenset(found)


def functions_in(tree: Tree, path: str) -> dict[str, SourceFunction]:
    root, found = outline_in(tree, path).root, dict[str, SourceFunction]()
    for node in outermost(root, _is_unit) if root else ():
        name = _name_of(node)
        key = next(it for number in range(len(found) + 1) if (it := f"{name} {number}") not in found)
        found[key] = SourceFunction(path, name, node)
    return found


def with_marks(text: str, functions: Iterable[SourceFunction], spots: list[Spot]) -> str:
    """Return the file with a call before each statement, on the same lines. Each adds its spot to `spots`."""
    opening: list[Edit] = []
    closing: list[Edit] = []
    for function in functions:
        for node in (*function.marked, *function.branches):
            mark, start = f"globalThis.pdksMark({len(spots)})", node.start_byte
            spots.append(function.branches.get(node) or (function.path, line_of(node)))
            if node.type == "statement_block":
                start = max([start + 1, *(it.end_byte for it in parts_of(node)[:1] if _is_directive(it))])
                before, after = f";{mark};", ""
            elif _is_body(node) or node in function.branches:
                before, after = f"({mark}, ", ")"
            else:
                before, after = (
                    (f"{mark};", "") if node.parent and node.parent.type in _BLOCKS else (f"{{{mark};", "}")
                )
            opening.append((start, start, before))
            closing.append((end_of(node), end_of(node), after))
    return edited(text.encode(), [*reversed(closing), *opening])


def constants_in(tree: Tree, path: str) -> dict[str, Node]:
    root = outline_in(tree, path).root
    nodes = outermost(root, lambda it: it.type in _CONSTANTS or _is_unit(it)) if root else ()
    named = ((field(it, "name") or field(it, "property"), it) for it in nodes if it.type in _CONSTANTS)
    return {text_of(name): it for name, it in named if NAME.fullmatch(text_of(name))}


def code_of(node: Node, *, with_functions: bool = True) -> str:
    """Return the code without what a formatter may alter."""

    def plain(part: Node) -> str | None:
        if part.type in ("string", "template_string", "regex"):
            return text_of(part).strip("'\"").encode().hex()
        return "" if part.type in FUNCTIONS and not with_functions else None

    return re.sub(r",(?=[)\]}])", "", re.sub(r"[\s;]", "", untyped(node, plain)))


def _is_unit(node: Node) -> bool:
    """Return whether it is a function, and not the wrapper of a whole module."""
    if node.type not in FUNCTIONS or not field(node, "body"):
        return False
    *_, root = ancestors(node)
    is_most_of_the_file = 10 * (node.end_byte - node.start_byte) > 7 * root.end_byte
    is_in_a_call = node.parent is not None and node.parent.type in ("parenthesized_expression", "arguments")
    holds_functions = any(it.type == "function_declaration" for it in parts_of(field(node, "body")))
    return not (is_most_of_the_file and is_in_a_call and holds_functions)


def _name_of(function: Node) -> str:
    named = (field(it, _NAMING.get(it.type, "name")) for it in (function, *ancestors(function)))
    names = [
        text_of(it) for it in named if it and (it.parent != function or "expression" not in function.type)
    ]
    name = re.sub(r"^(module\.)?exports\.?|\.prototype\b", "", ".".join(reversed(names)))
    return " ".join(name.split()).strip(".") or text_of(field(function, "name")) or "default"


def _is_body(node: Node) -> bool:
    return node.parent is not None and node.parent.type in FUNCTIONS and field(node.parent, "body") == node


def _is_branch(node: Node) -> bool:
    parent = node.parent
    if (
        parent is None
        or parent.type not in ("ternary_expression", "binary_expression")
        or node.type == "comment"
    ):
        return False
    if parent.type == "ternary_expression":
        return node != field(parent, "condition")
    return node == field(parent, "right") and text_of(field(parent, "operator")) in ("&&", "||", "??")


def _is_statement(node: Node) -> bool:
    parent = node.parent
    if parent is None or not _STATEMENT.search(node.type) or _is_directive(node):
        return False
    is_heading = node in (field(parent, "initializer"), field(parent, "condition"))
    return parent.type in _BLOCKS or (parent.type in _BRANCHING and not is_heading)


def _is_directive(node: Node) -> bool:
    return node.type == "expression_statement" and parts_of(node)[0].type == "string"


def line_of(marked: Node) -> int:
    start = marked.parent if marked.type == "statement_block" and marked.parent else marked
    return start.start_point.row + 1
