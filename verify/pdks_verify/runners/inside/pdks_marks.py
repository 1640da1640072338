"""Compile the changed functions so that each statement reports that it ran. All else keeps its speed."""

from __future__ import annotations

import ast
import builtins
import json
import os
from importlib.machinery import SourceFileLoader
from typing import Any

from pdks_record import RESULTS, relative

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

hits: set[tuple[str, int]] = set()


def install(on_entry: Any = None) -> dict[str, Any]:
    """Start marking the planned lines, and return the plan."""
    with open(os.path.join(RESULTS, "plan.json"), encoding="utf-8") as file:
        plan: dict[str, Any] = json.load(file)
    marks, entries = plan["marks"], plan.get("entries", {})
    vars(builtins).update(__pdks_hit__=hits.add, __pdks_entry__=on_entry)
    get_code = SourceFileLoader.get_code

    def get_marked_code(loader: Any, name: str) -> Any:
        path = relative(os.path.abspath(loader.path)) or ""
        if path not in marks and path not in entries:
            return get_code(loader, name)
        tree = ast.parse(loader.get_data(loader.path), loader.path)
        lines = {line for start, stop in marks.get(path, ()) for line in range(start, stop)}
        _mark(tree, path, lines, set(entries.get(path, ())), inside=False)
        return compile(tree, loader.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_marked_code  # type: ignore[method-assign, assignment]
    return plan


def _mark(node: Any, path: str, lines: set[int], entries: set[int], *, inside: bool) -> None:
    inside = inside or isinstance(node, _FUNCTIONS)
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        children = getattr(node, field, [])
        marked = []
        for child in children:
            _mark(child, path, lines, entries, inside=inside)
            is_statement = isinstance(child, ast.stmt) and not _is_remark(child)
            if inside and is_statement and child.lineno in lines:
                marked.append(_statement(f"__pdks_hit__({(path, child.lineno)!r})", child))
            marked.append(child)
        children[:] = marked
    if isinstance(node, _FUNCTIONS) and node.lineno in entries:
        node.body.insert(_is_remark(node.body[0]), _statement("__pdks_entry__()", node.body[0]))


def _is_remark(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _statement(source: str, beside: ast.stmt) -> ast.stmt:
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, beside)
    return statement
