"""Recognise the edits that plainly change nothing, or whose fate is plain without a run."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from pdks_core.languages import text_of, walk
from pdks_verify.mutation.grammars import EditRules
from pdks_verify.syntax.outline import names_in

_LOOP = re.compile(r"(for|while|until|do)(_statement|_expression|_clause|_modifier)?")
_LENGTH = re.compile(r"len|size|count|^end$|^n$", re.IGNORECASE)
_IMPORTED = re.compile(r'^\s*(?:import )?"(?:[^"\n]*/)?(\w+)"$', re.MULTILINE)
_CONSTRUCTOR = re.compile(r"constructor|initialize|__construct")
_NOTHING = re.compile(r"null|nil|None|undefined|false|0|''|\"\"")


def operands(node: Node) -> tuple[str, str]:
    return text_of(node.child_by_field_name("left")), text_of(node.child_by_field_name("right"))


def is_equality(node: Node) -> bool:
    return text_of(node.child_by_field_name("operator")).startswith(("==", "!="))


def has_idle_boundary(comparison: Node, function: Node, rules: EditRules) -> bool:
    """Return whether both ways give the same at the boundary.

    So it is in `if a > b { a = b }` and its kin, once the function has dealt with equal values, and often in
    a loop that reads one place past the end.
    """
    holder = comparison.parent
    while holder and re.match("parenthesized|binary", holder.type):
        holder = holder.parent
    sides = set(operands(comparison))
    earlier = (it for it in walk(function) if it.start_byte < comparison.start_byte)
    if any(is_equality(it) and set(operands(it)) == sides for it in earlier):
        return True
    if holder and _LOOP.fullmatch(holder.type):
        return any(map(_LENGTH.search, sides))
    if holder is None or holder.type not in rules.choices:
        return False
    condition = holder.child_by_field_name("condition")
    branches = [
        list(_outcomes(it, rules)) for it in holder.named_children if it != condition and not it.is_extra
    ]
    alike = [[it.replace(*operands(comparison)) for it in branch] for branch in branches]
    sides |= {f"-{side}" for side in sides} if "0" in sides else set()
    return (len(alike) == 2 and alike[0] == alike[1]) or any(not sides.isdisjoint(it) for it in branches)


def _outcomes(branch: Node, rules: EditRules) -> Iterator[str]:
    """Yield the values that a branch gives, returns or assigns."""
    pending = [branch]
    while pending:
        node = pending.pop()
        if node.type in rules.blocks or node.type in ("else_clause", "expression_statement"):
            pending += node.named_children
        else:
            yield re.sub(r"^(return|[^=]*[^-+*/=!<>]=(?!=))\s*", "", text_of(node)).rstrip(";")


def tests_one_value(logical: Node) -> bool:
    """Return whether it is like `a == 1 || a == 2`. The other operator makes that a constant."""
    left, right = (re.match(r"[^=!&|]+[=!]=", side) for side in operands(logical))
    return bool(left and right and left[0] == right[0])


def is_idle_constant(constant: Node, function: Node) -> bool:
    """Return whether callers are not meant to look at the exact value.

    That holds for a sign, as in a comparator or "not found", and for what Go returns beside an error.
    """
    parent = constant.parent or constant
    if text_of(parent).startswith("-") and "unary" in parent.type:
        return True
    if parent.type == "expression_list" and parent.parent and parent.parent.type == "return_statement":
        last = parent.named_children[-1]
        if last != constant and text_of(last) not in ("nil", "true"):
            return True
    is_result = "binary" not in parent.type and "argument" not in parent.type
    return (
        is_result and text_of(constant) == "1" and bool(re.search(r"(return|[?:]) -1\b", text_of(function)))
    )


def is_idle_assignment(assignment: Node, function: Node) -> bool:
    """Return whether it throws a value away, or gives a new object what an unset field reads as."""
    target, value = operands(assignment)
    name = text_of(function.child_by_field_name("name"))
    return not target.strip("_, ") or bool(_CONSTRUCTOR.fullmatch(name) and _NOTHING.fullmatch(value))


def drives_a_loop(statement: Node) -> bool:
    """Return whether it steps a name in the condition of a loop around it, which would hang without it."""
    stepped = re.match(r"(?:\+\+|--)?\$?(\w+)\s*(\+\+|--|[-+]?=|;|$)", text_of(statement))
    node = statement.parent
    while stepped and node:
        if _LOOP.fullmatch(node.type):
            condition = node.child_by_field_name("condition") or node.named_children[0]
            return stepped[1] in names_in(text_of(condition))
        node = node.parent
    return False


def holds_a_last_use(value: Node, function: Node, source: str) -> bool:
    """Return whether a variable or an import of Go may be unused without this value."""
    own, body = _name_counts(value), _name_counts(function.child_by_field_name("body") or function)
    imported, parameters = _IMPORTED.findall(source), function.child_by_field_name("parameters")
    return any(
        source.count(f"{name}.") <= own[name] if name in imported else body[name] - own[name] == 1
        for name in own.keys() - names_in(text_of(parameters))
    )


def _name_counts(node: Node) -> Counter[str]:
    return Counter(text_of(it) for it in walk(node) if it.type == "identifier")
