"""Spot an input that a Python function's own annotations or docstring rule out."""

import ast
import re
from collections.abc import Callable, Iterable

from pdks_core.git.objects import Tree
from pdks_verify.runners.report import Argument

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_COLLECTIONS = {"list", "tuple", "set"}
_ACCEPTS = {
    "None": {"NoneType"},
    "bool": {"bool"},
    "int": {"int", "bool"},
    "float": {"float", "int", "bool"},
    "str": {"str"},
    "bytes": {"bytes"},
    "dict": {"dict"},
    **dict.fromkeys(_COLLECTIONS, _COLLECTIONS),
}
_DEMAND = re.compile(r"\b(must|requires?|precondition|assumes?|expects?|undefined|only)\b", re.IGNORECASE)
_RULES: dict[str, Callable[[Argument], bool]] = {
    r"(?<!non-)positive|(greater than|>) (0|zero)\b(?!\.\d)": lambda it: (
        it.number is not None and it.number <= 0
    ),
    r"non-?negative|(not|never) be negative|(>=|at least) (0|zero)|(0|zero) or more": lambda it: (
        (it.number or 0) < 0
    ),
    r"non-?empty|(not|never) be empty|at least one": lambda it: it.empty,
    r"(not|never) be None": lambda it: it.type == "NoneType",
}


def illegal_input(tree: Tree, arguments: Iterable[Argument]) -> str | None:
    functions: dict[str, list[_Function]] = {}
    for argument in arguments:
        if argument.path not in functions:
            functions[argument.path] = _functions(tree.text(argument.path) or "")
        around = [
            f for f in functions[argument.path] if _first_line(f) <= argument.line <= (f.end_lineno or 0)
        ]
        if around and (rule := _broken_rule(max(around, key=_first_line), argument)):
            return rule
    return None


def _functions(source: str) -> list[_Function]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, _Function)]
    except (SyntaxError, ValueError, RecursionError):
        return []


def _first_line(function: _Function) -> int:
    return min(node.lineno for node in (function, *function.decorator_list))


def _broken_rule(function: _Function, argument: Argument) -> str | None:
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args]
    defaults = [
        *[None] * (len(positional) - len(signature.defaults)),
        *signature.defaults,
        *signature.kw_defaults,
    ]
    parameters = {
        each.arg: (each, default)
        for each, default in zip([*positional, *signature.kwonlyargs], defaults, strict=True)
    }
    if argument.name not in parameters:
        return None
    parameter, default = parameters[argument.name]
    if isinstance(default, ast.Constant) and type(default.value).__name__ == argument.type:
        accepted = None
    else:
        accepted = _accepted(parameter.annotation) if parameter.annotation else None
    if parameter.annotation and accepted is not None and argument.type not in accepted:
        return f"{function.name} takes `{ast.unparse(parameter)}` and was given {argument.type}"
    is_only = len(parameters.keys() - {"self", "cls"}) == 1
    for sentence in re.split(r"(?<=[.;])\s|\n\s*\n", ast.get_docstring(function) or ""):
        is_about_it = is_only or re.search(rf"\b{argument.name}\b", sentence)
        if is_about_it and _DEMAND.search(sentence):
            text = " ".join(sentence.split())
            if any(re.search(words, text) and breaks(argument) for words, breaks in _RULES.items()):
                return f'{function.name} says "{text}"'
    return None


def _accepted(annotation: ast.expr) -> set[str] | None:
    """Return the types that the annotation accepts, or None if it is more than built-in types."""
    if isinstance(annotation, ast.BinOp):
        left, right = _accepted(annotation.left), _accepted(annotation.right)
        return None if left is None or right is None else left | right
    return _ACCEPTS.get(
        ast.unparse(annotation.value if isinstance(annotation, ast.Subscript) else annotation)
    )
