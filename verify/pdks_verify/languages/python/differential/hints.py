"""What a type hint allows."""

import ast
from contextlib import suppress

from pdks_verify.languages.python.analysis.modules import last_name

_SEQUENCES = {"list", "tuple"}
_COLLECTIONS = {*_SEQUENCES, "set", "dict", "str"}
_ALLOWS = {
    "None": {"None"},
    "bool": {"bool"},
    "int": {"int", "bool"},
    "float": {"float", "int", "bool"},
    "str": {"str"},
    "bytes": {"bytes"},
    "list": {"list"},
    "tuple": {"tuple"},
    "set": {"set"},
    "dict": {"dict"},
    "Mapping": {"dict"},
    "Sequence": {*_SEQUENCES, "str"},
    "Collection": _COLLECTIONS,
    "Iterable": {*_COLLECTIONS, "iterator", "iterable"},
    "Iterator": {"iterator"},
}


def alternatives(hint: ast.expr | None) -> list[ast.expr]:
    if isinstance(hint, ast.Constant) and isinstance(hint.value, str):
        with suppress(SyntaxError, ValueError):
            return alternatives(ast.parse(hint.value, mode="eval").body)
    if isinstance(hint, ast.BinOp):
        return alternatives(hint.left) + alternatives(hint.right)
    if name_of(hint) in ("Optional", "Union", "Annotated"):
        inner = arguments_of(hint)[: 1 if name_of(hint) == "Annotated" else None]
        found = [each for it in inner for each in alternatives(it)]
        return [*found, ast.Constant(None)] if name_of(hint) == "Optional" else found
    return [hint] if hint else []


def name_of(hint: ast.expr | None) -> str:
    if isinstance(hint, ast.Constant):
        return str(hint.value)
    name = last_name(hint.value if isinstance(hint, ast.Subscript) else hint) if hint else ""
    return name.lower() if name in ("List", "Tuple", "Set", "Dict") else name


def arguments_of(hint: ast.expr | None) -> list[ast.expr]:
    if not isinstance(hint, ast.Subscript):
        return []
    return hint.slice.elts if isinstance(hint.slice, ast.Tuple) else [hint.slice]


def allows(hint: ast.expr | None, kind: str) -> bool | None:
    """Return whether a hint allows a type, or None if it is absent or names one that we do not know."""
    names = list(map(name_of, alternatives(hint)))
    if any(kind in _ALLOWS.get(name, ()) for name in names):
        return True
    return False if names and all(name in _ALLOWS for name in names) else None


def is_anything(hint: ast.expr | None) -> bool:
    return any(name_of(each) in ("Any", "object") for each in alternatives(hint))
