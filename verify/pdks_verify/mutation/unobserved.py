"""Tell the code that tests rightly leave alone: logging, messages, caches, tuning values and types."""

import re

from tree_sitter import Node

from pdks_core.languages import text_of
from pdks_verify.mutation.grammars import EditRules

_INERT = re.compile(
    r"string|heredoc|regex|comment|annotation$|attribute|decorator|parameters$|_type$|(?<!^match)_pattern$"
    r"|^(type_(arguments|alias_declaration)|macro_invocation|(assert|defer)_statement|switch_label)$"
)
_CALL = re.compile(r"(^|_)(call|invocation)(_expression)?$|^(new|object_creation)_expression$")
_CALLEE = re.compile(r"(?:new )?((?:[\w$@#.:?\\]|->)+)")
_UNOBSERVED_CALL = re.compile(
    r"(^|\.)(s?log(ger|ging|rus)?|[kg]log|console|tracing|metrics|debug|system\.(out|err)|stderr)\."
    r"|(^|\.)(log|debug|trace|warn(ing)?|deprecated?|e?print(f|ln)?|puts|error_log|trigger_error|(debug_)?assert\w*"
    r"|sleep|flush|close|dispose|drop|r?(un)?lock|gc|grow|reserve\w*|shrink_to_fit|\w*_capacity|make|helper"
    r"|(capture|print)_stack_trace|super|freeze)$"
)
_MAKES_A_MESSAGE = re.compile(r"(error|exception|errorf|errors\.(new|wrapf?)|(^|\.)(panic|raise|fail))$")
_UNOBSERVED_NAME = re.compile(
    r"(?<![a-z])(cached?|memo(ized?)?|node_env|goos|goarch|size_of)(?![a-z])|\bmeta\.vitest|\bcfg!"
    r"|not_implemented|\b__dev__"
)
_MESSAGE = re.compile(r"(?<![a-z])(msg|message)$")
_TUNING = re.compile(r"timeout|size|delay|interval|capacity|buf|duration|sleep|pool|workers")
_ONLY_FOR_PEOPLE = re.compile(r"inspect|GoString|__debugInfo|(Get)?[hH]ashCode|size_hint")
_NAMING_FIELDS = ("left", "name", "key", "field", "pattern")
_BINDING = re.compile(
    r"assignment|declarator|_declaration$|_spec$|^pair$|^keyed_element$|_initializer$|argument$"
)


def is_unobserved(node: Node, rules: EditRules) -> bool:
    """Return whether to leave the node alone, with all that it holds."""
    if _INERT.search(node.type) or _UNOBSERVED_CALL.search(_callee(node)):
        return True
    if node.type == "impl_item":
        return text_of(node.child_by_field_name("trait")).endswith(("Debug", "Hash"))
    if _ONLY_FOR_PEOPLE.fullmatch(text_of(node.child_by_field_name("name"))) or _MESSAGE.search(_bound(node)):
        return True
    if node.type in rules.choices:
        condition = node.child_by_field_name("condition")
        branches = [it for it in node.named_children if condition and it != condition]
        return bool(branches) and all(_does_nothing_observed(it, rules) for it in branches)
    return False


def is_unobserved_statement(statement: Node, rules: EditRules) -> bool:
    """Return whether the statement, apart from its blocks, deals with a cache, the platform or the like."""
    pending, tokens = [statement], []
    while pending:
        node = pending.pop()
        if not node.child_count:
            tokens.append(text_of(node))
        elif node.type not in rules.blocks and not re.search("string|comment", node.type):
            pending += reversed(node.children)
    words = " ".join(tokens).replace(" . ", ".").replace(" !", "!")
    return _UNOBSERVED_NAME.search(_in_words(words)) is not None


def holds_only_a_message(node: Node) -> bool:
    """Return whether it makes or raises an error. It may be left out, but its parts are only words."""
    return node.type.startswith("throw_") or _MAKES_A_MESSAGE.search(_callee(node)) is not None


def is_tuning(constant: Node, rules: EditRules) -> bool:
    """Return whether the value goes to a name or a call such as `timeout` or `setInterval`."""
    node = constant.parent
    while node and node.type not in rules.blocks:
        if _TUNING.search(_bound(node) or _callee(node).rpartition(".")[2]):
            return True
        node = node.parent
    return False


def _does_nothing_observed(branch: Node, rules: EditRules) -> bool:
    pending = [branch]
    while pending:
        node = pending.pop()
        if node.type in rules.blocks or node.type in ("expression_statement", "else_clause"):
            pending += node.named_children
        elif node.type == "macro_invocation":
            if not re.match(r"(\w+::)?(e?print|debug|trace|info|warn|error|log|assert)", text_of(node)):
                return False
        elif not (node.is_extra or _UNOBSERVED_CALL.search(_callee(node)) or _MESSAGE.search(_bound(node))):
            return False
    return True


def _callee(node: Node) -> str:
    """Return the start of a call, as in `this.logger.info`, or nothing for any other node."""
    found = _CALLEE.match(text_of(node)) if _CALL.search(node.type) else None
    return re.sub(r"(::|->|\?\.|[.\\$@])[_#]*", ".", _in_words(found[1])).lstrip("_") if found else ""


def _bound(node: Node) -> str:
    """Return the name to which an assignment, a declaration, a key or a named argument gives a value."""
    if not _BINDING.search(node.type) or node.child_by_field_name("body") or node.named_child_count < 2:
        return ""
    name = next(filter(None, map(node.child_by_field_name, _NAMING_FIELDS)), node.named_children[0])
    return _in_words(text_of(name)).strip("\"'")


def _in_words(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower()
