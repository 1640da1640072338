"""Take the assertions out of a test's code, and keep what they look at."""

import re
from collections.abc import Collection

from tree_sitter import Node

from pdks_core.languages import text_of, walk
from pdks_verify.languages.javascript.differential.syntax import (
    FUNCTIONS,
    MEMBERS,
    arguments_of,
    callee_of,
    field,
    free_names,
    parts_of,
    untyped,
)

SEEN = "seen"
"""The list that collects what callbacks asserted, and what spies were called with."""
WAIT = "await new Promise((resolve) => setTimeout(resolve, "
"""The start of the step that stands for the advance of a fake timer."""
_ASSERTS = re.compile(
    r"(expect|expectTypeOf|(t\.)?assert\w*|should|(deep|not)?([sS]trict)?(Deep)?[eE]qual|ok|throws)"
    r"(\.\w+)*|t\.(is|not|ok|true|false|same|equal|deepEqual|throws)"
)
_EXPECTS_AN_ERROR = re.compile(r"[tT]hrow|[rR]eject")
_SPY = re.compile(r"(vi|jest|mock|t\.mock)\.fn|sinon\.(spy|stub)")
_PASSES_TIME = re.compile(r"(vi|jest)\.advanceTimersByTime(Async)?|clock\.tick(Async)?")
_WRAPPERS = ("expression_statement", "await_expression", "return_statement", "parenthesized_expression")


class Assertions:
    """Knows the assertions of one file, where `helpers` are its own functions that assert."""

    def __init__(self, helpers: Collection[str] = ()) -> None:
        self._helpers = helpers

    def are_in(self, node: Node) -> bool:
        return any(it.type == "call_expression" and self._asserted(it) is not None for it in walk(node))

    def subjects(self, statement: Node) -> list[str] | None:
        """Return the code that the statement looks at, or None if it is no assertion."""
        asserted = self._asserted(statement)
        if asserted is None:
            return None
        is_awaited = re.search(r"\.(resolves|rejects)\b", text_of(statement)) is not None
        found = []
        for node in (it for it in asserted if free_names(it)):
            body = field(node, "body") if node.type in FUNCTIONS else None
            if body is None:
                is_called = node.type == "identifier" and not is_awaited and self.expects_an_error(statement)
                found.append(self.code(node) + "()" * is_called)
            else:
                found += map(self.code, parts_of(body) if body.type == "statement_block" else [body])
        return found

    def expects_an_error(self, statement: Node) -> bool:
        subject = next(iter(self._asserted(statement) or ()), None)
        rest = text_of(statement).replace(text_of(subject), "")
        return bool(_EXPECTS_AN_ERROR.search(rest)) and not re.search(r"\.not\.|doesNot", rest)

    def code(self, node: Node) -> str:
        """Return plain JavaScript, in which assertions and spies add to `seen`."""
        code = untyped(node, self._rewritten).strip().removesuffix(";").strip()
        lines = code.replace("\r\n", "\n").split("\n")
        margin = min((len(it) - len(it.lstrip()) for it in lines[1:] if it.strip()), default=0)
        return (
            code if "`" in code else "\n".join([lines[0], *(it[margin:] for it in lines[1:] if it.strip())])
        )

    def _rewritten(self, node: Node) -> str | None:
        if node.type == "call_expression" and _SPY.fullmatch(text_of(callee_of(node))):
            given = arguments_of(node)
            return self.code(given[0]) if given else f"(...given) => void {SEEN}.push(given)"
        call = parts_of(node)[0] if node.type == "await_expression" else node
        if call.type == "call_expression" and _PASSES_TIME.fullmatch(text_of(callee_of(call))):
            delay = ", ".join(map(self.code, arguments_of(call)))
            return f"{WAIT}{delay}))"
        asserted = self._asserted(node) if node.type in ("call_expression", "member_expression") else None
        if asserted is None:
            return None
        values = [self.code(it) for it in asserted[:1] if it.type not in FUNCTIONS]
        return f"void {SEEN}.push({', '.join(values)})"

    def _asserted(self, node: Node) -> list[Node] | None:
        """Return the values that a chain such as `expect(x).not.toBe(y)` starts from."""
        while node.type in _WRAPPERS and parts_of(node):
            node = parts_of(node)[0]
        current: Node | None = node
        while current and current.type in ("call_expression", *MEMBERS):
            inner = callee_of(current) or field(current, "object")
            if current.type == "call_expression" and inner and inner.end_byte - inner.start_byte < 40:
                if text_of(inner) in self._helpers or _ASSERTS.fullmatch(text_of(inner)):
                    is_throwing = _EXPECTS_AN_ERROR.search(text_of(inner))
                    return arguments_of(current)[: 1 if is_throwing or "expect" in text_of(inner) else 2]
            elif inner and text_of(field(current, "property")) == "should":
                return [inner]
            current = inner
        return None
