"""Small edits that break a line of Python, in ways that a test ought to notice."""

import ast
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

from pdks_verify.languages.python.analysis.modules import Function, last_name, mentioned
from pdks_verify.languages.python.analysis.shapes import own_parts
from pdks_verify.mutation.mutant import Mutant, Operator, Splice, most_telling

_BOUNDARIES = {ast.Lt: ("<", "<="), ast.LtE: ("<=", "<"), ast.Gt: (">", ">="), ast.GtE: (">=", ">")}
_OPPOSITES = {ast.Eq: ("==", "!="), ast.NotEq: ("!=", "==")}
_ARITHMETIC = {ast.Add: ("+", "-"), ast.Sub: ("-", "+"), ast.Mult: ("*", "//"), ast.FloorDiv: ("//", "*")}
_UNOBSERVED_CALL = re.compile(
    r"(^|\.)_*(log(ger|ging)?|warnings|metrics|gc)\.|(^|\.)_*(log|print|warn|sleep|flush)$", re.I
)
_UNOBSERVED_NAME = re.compile(
    r"(^|_)(cached?|memo(ized?)?)(_|$)|^(TYPE_CHECKING|version_info|platform|__debug__)$"
)
_MESSAGE = re.compile(r"(^|_)(msg|message)$")
_TUNING = re.compile(r"timeout|size|stacklevel|delay|capacity|buffer", re.IGNORECASE)
_EXEMPT = re.compile(r"#\s*pragma: no (cover|mutate)")


@dataclass(frozen=True)
class PythonMutant(Mutant):
    """A mutant, with the first line of its statement, by which the survey knows it."""

    statement: int


def mutants_of(text: str, function: Function, lines: Collection[int]) -> list[PythonMutant]:
    """Return the most telling mutant for each of these lines that has any."""
    source = _source(text)
    statements = _observable(function.body, source.lines) if function.name != "__repr__" else ()
    return most_telling(
        it for statement in statements for it in source.mutants(statement) if it.line in lines
    )


def _observable(body: list[ast.stmt], lines: list[str]) -> Iterator[ast.stmt]:
    for node in body:
        if _EXEMPT.search(lines[node.lineno - 1]) or _is_unobserved(node):
            continue
        if not isinstance(node, Function | ast.ClassDef):
            yield node
        for block in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for field in ("body", "orelse", "finalbody"):
                yield from _observable(getattr(block, field, []), lines)


def _is_unobserved(node: ast.stmt) -> bool:
    """Return whether it is logging, a message, a cache or the like, which tests rightly leave alone."""
    if isinstance(node, ast.Assert | ast.Pass):
        return True
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        if _UNOBSERVED_CALL.search(ast.unparse(node.value.func)):
            return True
    elif isinstance(node, ast.If) and all(map(_is_unobserved, [*node.body, *node.orelse])):
        return True
    targets = [node.target] if isinstance(node, ast.AugAssign) else getattr(node, "targets", [])
    if any(_MESSAGE.search(last_name(target)) for target in targets):
        return True
    names = [name for part in own_parts(node) for name in mentioned(part)]
    return "NotImplementedError" in names or any(map(_UNOBSERVED_NAME.search, names))


class _Source:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self._data = text.encode()
        self._line_feeds = [found.end() for found in re.finditer(rb"\n", self._data)]
        self._starts = [0, *(found.end() for found in re.finditer(rb"\r\n?|\n", self._data))]

    def _span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        stop = self._starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
        return self._starts[node.lineno - 1] + node.col_offset, stop

    def mutants(self, statement: ast.stmt) -> Iterator[PythonMutant]:
        for operator, (start, stop), new in self._edits(statement):
            line = bisect_right(self._line_feeds, start) + 1
            yield PythonMutant(operator, line, Splice(start, stop, new), statement.lineno)

    def _edits(self, statement: ast.stmt) -> Iterator[tuple[Operator, tuple[int, int], str]]:
        if _is_only_effect(statement):
            yield Operator.OMISSION, self._span(statement), "pass"
        if (
            isinstance(statement, ast.Return)
            and statement.value
            and not isinstance(statement.value, ast.Constant)
        ):
            yield Operator.RESULT, self._span(statement), "return None"
        nodes = [] if isinstance(statement, ast.Raise) else list(_expressions(statement))
        choices = [node for node in (statement, *nodes) if isinstance(node, ast.If | ast.IfExp | ast.While)]
        clamps = [choice.test for choice in choices if _is_clamp(choice)]
        for test in (choice.test for choice in choices if not isinstance(choice.test, ast.Constant)):
            yield Operator.NEGATION, self._span(test), self._negated(test)
        for node in nodes:
            yield from self._of_expression(node, is_clamp=node in clamps)

    def _of_expression(
        self, node: ast.expr, *, is_clamp: bool
    ) -> Iterator[tuple[Operator, tuple[int, int], str]]:
        if isinstance(node, ast.Compare):
            for operator, table in ((Operator.BOUNDARY, _BOUNDARIES), (Operator.NEGATION, _OPPOSITES)):
                if (signs := table.get(type(node.ops[0]))) and not is_clamp:
                    yield from self._swap(operator, node.left, node.comparators[0], *signs)
        elif isinstance(node, ast.BinOp) and (signs := _ARITHMETIC.get(type(node.op))):
            yield from self._swap(Operator.ARITHMETIC, node.left, node.right, *signs)
        elif isinstance(node, ast.Constant) and isinstance(value := node.value, int) and abs(value) < 1000:
            yield (
                Operator.CONSTANT,
                self._span(node),
                repr(not value if isinstance(value, bool) else value + 1),
            )

    def _swap(
        self, operator: Operator, left: ast.expr, right: ast.expr, old: str, new: str
    ) -> Iterator[tuple[Operator, tuple[int, int], str]]:
        start, stop = self._span(left)[1], self._span(right)[0]
        if b"#" not in self._data[start:stop] and (at := self._data.find(old.encode(), start, stop)) >= 0:
            yield operator, (at, at + len(old)), new

    def _negated(self, test: ast.expr) -> str:
        text = self._data[slice(*self._span(test))].decode()
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return text.removeprefix("not").lstrip()
        return f"not {text}" if isinstance(test, ast.Name | ast.Attribute | ast.Call) else f"not ({text})"


_source = lru_cache(maxsize=1)(_Source)


def _expressions(statement: ast.stmt) -> Iterator[ast.expr]:
    """Yield the expressions, without text, types, tuning, or the `True` of an endless loop."""
    left_out = [getattr(statement, "annotation", None)]
    if isinstance(statement, ast.While) and isinstance(statement.test, ast.Constant):
        left_out.append(statement.test)
    pending = [part for part in own_parts(statement) if part not in left_out]
    while pending:
        node = pending.pop(0)
        if isinstance(node, ast.JoinedStr) or (
            isinstance(node, ast.keyword) and _TUNING.search(node.arg or "")
        ):
            continue
        if isinstance(node, ast.expr):
            yield node
        pending += ast.iter_child_nodes(node)


def _is_only_effect(node: ast.stmt) -> bool:
    """Return whether the statement is there only for its effect.

    Leaving out what binds a plain name would only raise NameError.
    """
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.Assign):
        return all(isinstance(target, ast.Attribute | ast.Subscript) for target in node.targets)
    return isinstance(node, ast.AugAssign | ast.Raise)


def _is_clamp(choice: ast.If | ast.IfExp | ast.While) -> bool:
    """Return whether the comparison only clamps a value.

    In `if a > b: a = b` and its kin, both ways give the same at the boundary.
    """
    if isinstance(choice, ast.While) or not isinstance(test := choice.test, ast.Compare):
        return False
    if isinstance(choice, ast.IfExp):
        outcomes: list[ast.expr | None] = [choice.body, choice.orelse]
    else:
        outcomes = [
            getattr(node, "value", None) for node in choice.body if isinstance(node, ast.Assign | ast.Return)
        ]
    sides = {ast.unparse(side) for side in (test.left, *test.comparators)}
    sides |= {f"-{side}" for side in sides} if "0" in sides else set()
    return any(outcome is not None and ast.unparse(outcome) in sides for outcome in outcomes)
