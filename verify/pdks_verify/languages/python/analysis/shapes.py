"""What in Python source bears on behaviour, in forms that can be compared between two sides."""

import ast
from collections.abc import Iterator, Mapping

from pdks_verify.languages.python.analysis.modules import Function, Module, bound_by, top_level

_ONLY_TYPES = ("typing.", "typing_extensions.", "collections.abc.")


def statements(function: Function) -> list[ast.stmt]:
    inside = (node for node in ast.walk(function) if isinstance(node, ast.stmt) and node is not function)
    return sorted((node for node in inside if not _is_remark(node)), key=lambda node: node.lineno)


def own_parts(node: ast.stmt) -> Iterator[ast.AST]:
    """Yield a statement's parts, without the statements inside it."""
    if isinstance(node, ast.Try):
        yield from filter(None, (handler.type for handler in node.handlers))
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield child


def heading(node: ast.stmt) -> str:
    if isinstance(node, ast.AnnAssign) and node.value:
        node = ast.Assign([node.target], node.value)
    parts = [] if isinstance(node, Function) else list(map(ast.dump, own_parts(node)))
    return f"{type(node).__name__} {parts}"


def shape_of(node: ast.stmt) -> object:
    """Return all that bears on behaviour: no docstring, comment, layout or annotation."""
    if not isinstance(node, Function):
        return heading(node)
    arguments = node.args
    names = [each.arg for each in ast.walk(arguments) if isinstance(each, ast.arg)]
    given = [*arguments.defaults, *filter(None, arguments.kw_defaults), *node.decorator_list]
    body = statements(node)
    indents = sorted({each.col_offset for each in body})
    nesting = [(indents.index(each.col_offset), heading(each)) for each in body]
    return type(node), names, list(map(ast.dump, given)), nesting


def members_of(scope: ast.Module | ast.ClassDef) -> dict[str, ast.stmt]:
    kinds = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.FunctionDef, ast.AsyncFunctionDef)
    nodes = [node for node in top_level(scope.body) if isinstance(node, kinds)]
    return {name: node for node in nodes for name in sorted(bound_by(node)) if name != "__all__"}


def data_of(scope: ast.Module | ast.ClassDef) -> dict[str, list[ast.stmt]]:
    """Return, by name, the statements that set it or fill it."""
    found: dict[str, list[ast.stmt]] = {}
    for node in top_level(scope.body):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr):
            start = (node.lineno, node.col_offset)
            names = (it for it in ast.walk(node) if isinstance(it, ast.Name))
            filled = {it.id for it in names if (it.lineno, it.col_offset) == start}
            for name in sorted(bound_by(node) or found.keys() & filled):
                found.setdefault(name, []).append(node)
    return {name: nodes for name, nodes in found.items() if name != "__all__"}


def differing(before: dict[str, ast.stmt], after: dict[str, ast.stmt]) -> set[str]:
    shared = before.keys() & after.keys()
    return (before.keys() ^ after.keys()) | {
        it for it in shared if shape_of(before[it]) != shape_of(after[it])
    }


def rebound(old: Module, new: Module, former: Mapping[str, str]) -> dict[str, int]:
    """Return the names that now stand for something else, each with its line.

    `former` has the dotted names that things had before they moved.
    """
    before, after = _origins(old), _origins(new)
    return {
        name: line
        for name, (origin, line) in after.items()
        if name in before and before[name][0] not in (origin, former.get(origin))
        if not origin.startswith(_ONLY_TYPES)
    }


def _origins(module: Module) -> dict[str, tuple[str, int]]:
    """Return where each top-level name comes from, as a dotted name."""
    found: dict[str, tuple[str, int]] = {}
    for node in top_level(module.node.body):
        if isinstance(node, ast.ImportFrom):
            home = module.absolute(node)
            found |= {it.asname or it.name: (f"{home}.{it.name}", it.lineno) for it in node.names}
        elif isinstance(node, ast.Import):
            found |= {it.asname or it.name: (it.name, it.lineno) for it in node.names}
        else:
            found |= {name: (f"{module.name}.{name}", node.lineno) for name in bound_by(node)}
    return found


def _is_remark(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
