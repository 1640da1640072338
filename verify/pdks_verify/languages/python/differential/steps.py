"""A step is one statement as text. `with X as y:` stands alone, and holds the rest of its script."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from pdks_verify.languages.python.analysis.modules import Function, bound_by, is_private, parse

BUILTINS = frozenset(dir(builtins))
_CONTAINERS = (ast.List, ast.Tuple, ast.Set, ast.Dict)


@dataclass(frozen=True)
class ArgumentSite:
    """A value that can be varied."""

    node: ast.expr
    call: ast.Call | None = None
    parameter: int | str = ""
    """Its position or keyword, where it is the call's argument."""


class ScriptStep:
    """One parsed statement of a script."""

    def __init__(self, source: str, node: ast.stmt) -> None:
        self.source, self.node = source, node
        self._bytes = source.encode()
        self._starts = [0, *accumulate(len(line) + 1 for line in self._bytes.split(b"\n"))]

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, Function | ast.ClassDef)

    @property
    def is_expression(self) -> bool:
        return isinstance(self.node, ast.Expr)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @cached_property
    def binds(self) -> frozenset[str]:
        return frozenset(bound_by(self.node))

    @cached_property
    def uses(self) -> frozenset[str]:
        names = [node for node in self.nodes if isinstance(node, ast.Name)]
        own = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        own |= {node.arg for node in self.nodes if isinstance(node, ast.arg)}
        own |= {node.name or "" for node in self.nodes if isinstance(node, ast.ExceptHandler)}
        inner = (
            node
            for node in self.nodes
            if isinstance(node, Function | ast.ClassDef | ast.Import | ast.ImportFrom)
        )
        own = own.union(*map(bound_by, inner))
        used = {node.id for node in names if isinstance(node.ctx, ast.Load)}
        if isinstance(self.node, ast.AugAssign):
            return frozenset(used | self.binds)
        return frozenset(used - (own - self.binds if isinstance(self.node, ast.Assign) else own))

    @cached_property
    def is_private(self) -> bool:
        """Return whether the step goes through a name that promises nothing."""
        if self.is_import:
            names = [
                getattr(self.node, "module", ""),
                *(it.name for it in self.nodes if isinstance(it, ast.alias)),
            ]
        else:
            outer = (it for it in self.nodes if isinstance(it, ast.Attribute))
            names = [it.attr for it in outer if getattr(it.value, "id", "") not in ("self", "cls")]
        return any(
            is_private(name) and name not in ("_asdict", "_replace", "_fields") for name in names if name
        )

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in _outside_formats(self.node) if isinstance(node, ast.Call)]

    @cached_property
    def sites(self) -> list[ArgumentSite]:
        found: dict[int, ArgumentSite] = {}
        for node in _outside_formats(self.node):
            if isinstance(node, (ast.Constant, *_CONTAINERS)) and isinstance(
                getattr(node, "ctx", ast.Load()), ast.Load
            ):
                found.setdefault(id(node), ArgumentSite(node))
            elif isinstance(node, ast.Call):
                given: list[tuple[int | str, ast.expr]] = [*enumerate(node.args)]
                given += [(each.arg, each.value) for each in node.keywords if each.arg]
                found |= {
                    id(it): ArgumentSite(it, node, key)
                    for key, it in given
                    if not isinstance(it, ast.Starred)
                }
        return list(found.values())

    def text(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        start, end = self._span(node)
        return self._bytes[start:end].decode()

    def replacing(self, node: ast.expr | ast.stmt, text: str) -> str:
        start, end = self._span(node)
        return self._bytes[:start].decode() + text + self._bytes[end:].decode()

    def arguments(self, call: ast.Call) -> list[str]:
        given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        return list(map(self.text, given))

    def with_arguments(self, call: ast.Call, arguments: Iterable[str]) -> str:
        return self.replacing(call, f"{self.text(call.func)}({', '.join(arguments)})")

    def items(self, node: ast.expr) -> list[str] | None:
        """Return the items of a container that is written out."""
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return [
                f"{self.text(key)}: {self.text(it)}" if key else f"**{self.text(it)}" for key, it in pairs
            ]
        return list(map(self.text, node.elts)) if isinstance(node, ast.List | ast.Tuple | ast.Set) else None

    def _span(self, node: ast.expr | ast.stmt | ast.keyword) -> tuple[int, int]:
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)


@lru_cache(maxsize=8192)
def read_step(source: str) -> ScriptStep | None:
    module = parse(f"{source} pass" if source.endswith(":") else source)
    return ScriptStep(source, module.body[0]) if module and len(module.body) == 1 else None


def read_steps(sources: Iterable[str]) -> list[ScriptStep]:
    return list(filter(None, map(read_step, sources)))


def container(like: ast.expr, items: Sequence[str]) -> str:
    inner = ", ".join(items)
    if isinstance(like, ast.Tuple):
        return f"({inner},)" if len(items) == 1 else f"({inner})"
    if isinstance(like, ast.Set) and not items:
        return "set()"
    return f"[{inner}]" if isinstance(like, ast.List) else f"{{{inner}}}"


def is_literal(node: ast.expr) -> bool:
    allowed = (ast.Constant, *_CONTAINERS, ast.UnaryOp, ast.USub, ast.Load)
    return all(isinstance(each, allowed) for each in ast.walk(node))


def operand(source: str) -> str:
    """Return the source, in brackets where an attribute or operator after it would bind tighter."""
    step = read_step(source)
    value = getattr(step and step.node, "value", None)
    is_tight = isinstance(value, ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.List | ast.Dict)
    return source if is_tight else f"({source})"


def _outside_formats(root: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes that lie outside f-strings.

    Before Python 3.12, the positions inside an f-string are not to be trusted.
    """
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, ast.JoinedStr | ast.arg):
            waiting.extend(reversed(list(ast.iter_child_nodes(node))))


def kind_of(node: ast.expr) -> str:
    """Return the built-in type of a value that is written out; else empty."""
    if isinstance(node, ast.UnaryOp):
        return kind_of(node.operand)
    if isinstance(node, ast.Constant):
        return "None" if node.value is None else type(node.value).__name__
    return type(node).__name__.lower() if isinstance(node, _CONTAINERS) else ""
