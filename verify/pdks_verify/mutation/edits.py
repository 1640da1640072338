"""Make mutants from a file's syntax tree, by its language's row in `grammars.py`."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator

from tree_sitter import Node

from pdks_core.languages import lines_of, text_of, walk
from pdks_verify.mutation import equivalents, unobserved
from pdks_verify.mutation.grammars import EditRules
from pdks_verify.mutation.marks import ignored_lines
from pdks_verify.mutation.mutant import Mutant, Operator, Splice, most_telling
from pdks_verify.syntax.outline import Outline

_SWAPS = {
    old: (operator, new)
    for operator, pairs in (
        (Operator.BOUNDARY, (("<", "<="), (">", ">="))),
        (Operator.LOGICAL, (("&&", "||"), ("and", "or"))),
        (Operator.NEGATION, (("==", "!="), ("===", "!=="))),
        (Operator.ARITHMETIC, (("+", "-"), ("*", "/"))),
    )
    for pair in pairs
    for old, new in (pair, pair[::-1])
}
_CONSTANTS = re.compile(
    r"number(_literal)?|integer|(int|(decimal_)?integer|boolean)_literal|true|false|boolean"
)
_LABELS = re.compile(r"pattern$|_case$|^case_|^when|^field_expression$|^array_expression$")
_LITERAL = re.compile(r"null|nil|None|undefined|true|false|-?\d+|Ok\(\(\)\)")
_NAME = re.compile(r"\$?\w+")
_EXPRESSION_BODIES = ("function_body", "arrow_expression_clause")

_Change = tuple[Operator, Node, str]


class EditableFile:
    """Finds the mutants of one parsed file."""

    def __init__(self, file: Outline, rules: EditRules) -> None:
        self._file, self._rules = file, rules
        self._functions = rules.closures | (file.grammar.functions if file.grammar else frozenset())

    def mutants(self, lines: Collection[int]) -> list[Mutant]:
        """Return the most telling mutant for each of these lines that has any, within functions."""
        wanted = set(lines) - ignored_lines(self._file) - self._file.test_lines
        found = (
            Mutant(operator, node.start_point.row + 1, _edit(node, template))
            for visited, function in self._observable(sorted(wanted))
            for operator, node, template in self._changes(visited, function)
        )
        return most_telling(it for it in found if it.line in wanted)

    def trap(self, mutant: Mutant) -> Splice | None:
        """Return an edit that raises an error just before the mutant's statement runs."""
        root, rules = self._file.root, self._rules
        node = root.descendant_for_byte_range(mutant.edit.start, mutant.edit.stop) if root else None
        while node and (parent := node.parent):
            if self._is_statement(node):
                return _edit(node, rules.trap)
            is_body = parent.type in self._functions and node == parent.child_by_field_name("body")
            is_value = node.type not in rules.blocks and (is_body or parent.type in _EXPRESSION_BODIES)
            if is_value and rules.value_trap:
                return _edit(node, rules.value_trap)
            node = parent
        return None

    def _observable(self, lines: list[int]) -> Iterator[tuple[Node, Node]]:
        """Yield each node on these lines that tests should watch, with the function around it."""
        rules, root = self._rules, self._file.root
        pending: list[tuple[Node, Node | None]] = [(root, None)] if root else []
        while pending:
            node, function = pending.pop()
            span = lines_of(node)
            if bisect_left(lines, span.start) == bisect_left(lines, span.stop) or node.is_error:
                continue
            is_statement = self._is_statement(node) and (function or node.type in rules.choices)
            if unobserved.is_unobserved(node, rules) or (
                is_statement and unobserved.is_unobserved_statement(node, rules)
            ):
                continue
            if function and not node.has_error:
                yield node, function
            if not unobserved.holds_only_a_message(node):
                inner = node if node.type in self._functions else function
                pending += [(child, inner) for child in reversed(node.named_children)]

    def _is_statement(self, node: Node) -> bool:
        parent, blocks = node.parent, self._rules.blocks
        if parent is None or node.type in blocks or node.type.endswith(("label", "pattern", "rescue")):
            return False
        is_in_block = parent.type in blocks or parent.type == "program"
        return is_in_block and node.is_named and node != parent.child_by_field_name("value")

    def _changes(self, node: Node, function: Node) -> Iterator[_Change]:
        if node.type in ("binary_expression", "binary"):
            yield from self._swapped(node, function)
        elif node.type in self._rules.choices:
            yield from _negated(node)
        elif _CONSTANTS.fullmatch(node.type) or text_of(node) in ("true", "false"):
            yield from self._other_constant(node, function)
        if self._can_be_omitted(node, function):
            yield Operator.OMISSION, node, self._rules.omitted
        if value := self._returned(node, function):
            yield from self._other_result(value, function)

    def _swapped(self, node: Node, function: Node) -> Iterator[_Change]:
        sign = node.child_by_field_name("operator")
        if sign is None or text_of(sign) not in _SWAPS:
            return
        operator, new = _SWAPS[text_of(sign)]
        if operator is Operator.BOUNDARY:
            is_idle = equivalents.has_idle_boundary(node, function, self._rules)
        elif operator is Operator.ARITHMETIC:
            neutral = "0" if new in "+-" else "1"
            is_text = any("string" in part.type for part in walk(node))
            is_idle = is_text or equivalents.operands(node)[1] == neutral
            is_idle = is_idle or unobserved.is_tuning(node, self._rules)
        else:
            is_idle = operator is Operator.LOGICAL and equivalents.tests_one_value(node)
        if not is_idle:
            yield operator, sign, new

    def _other_constant(self, node: Node, function: Node) -> Iterator[_Change]:
        text, holder = text_of(node), node.parent or node
        holder = (holder.parent or holder) if holder.type == "expression_list" else holder
        # A label may clash with another, and in Rust a number may name a field or be part of a type.
        if _LABELS.search(holder.type) or re.match(r"(while|do)_", (holder.parent or holder).type):
            return
        if unobserved.is_tuning(node, self._rules) or equivalents.is_idle_constant(node, function):
            return
        if text in ("true", "false"):
            yield Operator.CONSTANT, node, "false" if text == "true" else "true"
        elif re.fullmatch(r"0|[1-9]\d{0,2}", text) and text not in ("127", "255"):
            yield Operator.CONSTANT, node, str(int(text) + 1)

    def _can_be_omitted(self, node: Node, function: Node) -> bool:
        rules, parent = self._rules, node.parent or node
        is_wrapped = node.type == "expression_statement" and node.named_child_count
        effect = node.named_children[0] if is_wrapped else node
        if effect.type not in rules.effects or unobserved.is_unobserved(effect, rules):
            return False
        if parent.type in rules.choices:
            # An `else` would join the branch that stands in for the statement.
            is_branch = node in map(parent.child_by_field_name, ("consequence", "body"))
            if not is_branch or parent.child_by_field_name("alternative"):
                return False
        elif not self._is_statement(node) or (rules.returns_last_value and not is_wrapped):
            return False
        if "assignment" in effect.type and re.match(r"[^=]*[^-+*/%|&^?.<>]=", text_of(effect)):
            is_rebinding = _NAME.fullmatch(equivalents.operands(effect)[0])
            may_be_final = function.type == "constructor_declaration"
            if may_be_final or (is_rebinding and not rules.omits_rebinding):
                return False
            if equivalents.is_idle_assignment(effect, function):
                return False
        return not equivalents.drives_a_loop(node)

    def _returned(self, node: Node, function: Node) -> Node | None:
        """Return the value that the node returns: the last, if there are several."""
        if node.type.startswith("return") and node.named_children:
            value = node.named_children[0]
            if value.type not in ("expression_list", "argument_list"):
                return value
            results = function.child_by_field_name("result")
            is_list = results is not None and results.type == "parameter_list"
            count = results.named_child_count if results and is_list else 1
            return value.named_children[-1] if value.named_child_count == count else None
        is_last = node.parent == function.child_by_field_name("body") and node.next_named_sibling is None
        is_value = not node.type.endswith(("statement", "declaration", "_item")) and len(lines_of(node)) == 1
        return node if self._rules.returns_last_value and is_last and is_value else None

    def _other_result(self, value: Node, function: Node) -> Iterator[_Change]:
        fields = map(function.child_by_field_name, ("return_type", "result", "returns", "type"))
        unnamed = (it for it in function.named_children if it.type in ("user_type", "nullable_type"))
        declared = text_of(next(filter(None, fields), None) or next(unnamed, None))
        new = next((new for pattern, new in self._rules.results if re.search(pattern, declared)), None)
        if new is None or new == text_of(value) or _LITERAL.fullmatch(text_of(value)) or value.is_extra:
            return
        drops_names = self._rules.refuses_unused_names and "CODE" not in new
        if not (drops_names and equivalents.holds_a_last_use(value, function, self._file.text)):
            yield Operator.RESULT, value, new


def _negated(choice: Node) -> Iterator[_Change]:
    test = choice.child_by_field_name("condition")
    if test and test.type == "parenthesized_expression":
        test = next((it for it in test.named_children if not it.is_extra), None)
    # What binds a name cannot be negated, and an equality has a shorter edit.
    if test is None or test.type.startswith("let_") or equivalents.is_equality(test):
        return
    if "unary" in test.type and text_of(test).startswith("!"):
        yield Operator.NEGATION, test.children[0], ""
    else:
        is_simple = re.fullmatch(r"[\w$@.?]+(\([^()]*\))?", text_of(test))
        yield Operator.NEGATION, test, "!CODE" if is_simple else "!(CODE)"


def _edit(node: Node, template: str) -> Splice:
    return Splice(node.start_byte, node.end_byte, template.replace("CODE", text_of(node)))
