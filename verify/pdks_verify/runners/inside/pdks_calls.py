"""Write calls down as source: a function's arguments, and an object's whole history."""

from __future__ import annotations

import math
import sys
from collections import Counter
from types import FrameType
from typing import Any

_LONGEST = 2000
_MOST_ITEMS = 50
_MOST_PER_TEST = 3
_MOST_PER_FUNCTION = 150
_LONGEST_HISTORY = 12
_SCALARS = (type(None), bool, int, float, str, bytes, range, complex)
_SELF_DESCRIBING = {"decimal": "decimal.", "fractions": "fractions.", "datetime": "", "uuid": "uuid."}
_VARARGS, _VARKEYWORDS = 0x4, 0x8

_calls: list[list[str]] = []
_histories: dict[int, tuple[object, list[str]]] = {}
_in_test: Counter[object] = Counter()
_in_all: Counter[object] = Counter()


class UnspellableError(Exception):
    """The value cannot be written as source."""


def take() -> list[list[str]]:
    found = [*_calls, *(steps for _, steps in _histories.values())]
    for collection in (_calls, _histories, _in_test):
        collection.clear()
    return found


def literal(value: object) -> str | None:
    try:
        return _spell(value, None)
    except Exception:
        return None


def on_entry() -> None:
    frame = sys._getframe(1)
    code = frame.f_code
    if _in_test[code] >= _MOST_PER_TEST or _in_all[code] >= _MOST_PER_FUNCTION:
        return
    _in_test[code] += 1
    # Recording runs the project's own descriptors and reprs, and must never fail a test.
    try:
        _note(frame)
    except Exception:
        return


def _note(frame: FrameType) -> None:
    code = frame.f_code
    imports: set[str] = set()
    first = code.co_varnames[0] if code.co_argcount else ""
    if first not in ("self", "cls"):
        callee = _named(frame.f_globals[code.co_name], imports)
        call = f"{callee}({_arguments(frame, 0, imports)})"
        _calls.append([*sorted(imports), call])
    elif first == "cls":
        callee = _named(frame.f_locals["cls"], imports) + (
            "" if code.co_name == "__new__" else f".{code.co_name}"
        )
        call = f"{callee}({_arguments(frame, 1, imports)})"
        _calls.append([*sorted(imports), call])
    elif not _is_inner_call(frame, frame.f_locals["self"]):
        _extend_history(frame, frame.f_locals["self"], imports)
    _in_all[code] += 1


def _extend_history(frame: FrameType, subject: object, imports: set[str]) -> None:
    name = frame.f_code.co_name
    if name == "__init__":
        step = f"subject = {_named(type(subject), imports)}({_arguments(frame, 1, imports)})"
        _histories[id(subject)] = (subject, [*sorted(imports), step])
        return
    steps = _histories[id(subject)][1]
    if len(steps) < _LONGEST_HISTORY and (name.endswith("__") or not name.startswith("_")):
        arguments = _arguments(frame, 1, imports)
        step = f"subject.{name}({arguments})"
        if isinstance(getattr(type(subject), name, None), property):
            step = f"subject.{name}" + (f" = {arguments}" if arguments else "")
        steps[:] = [*sorted(imports - set(steps)), *steps, step]


def _is_inner_call(frame: FrameType, subject: object) -> bool:
    outer, depth = frame.f_back, 0
    while outer is not None and depth < 20:
        if outer.f_code.co_varnames[:1] == ("self",) and outer.f_locals.get("self") is subject:
            return True
        outer, depth = outer.f_back, depth + 1
    return False


def _arguments(frame: FrameType, skipped: int, imports: set[str]) -> str:
    code, values = frame.f_code, frame.f_locals
    named = code.co_argcount + code.co_kwonlyargcount
    extra = iter(code.co_varnames[named:])
    more = values[next(extra)] if code.co_flags & _VARARGS else ()
    keywords = dict(values[next(extra)]) if code.co_flags & _VARKEYWORDS else {}
    function = _function_of(frame)
    names = code.co_varnames[: code.co_argcount]
    defaults = dict(zip(reversed(names), reversed(getattr(function, "__defaults__", None) or ())))
    defaults.update(getattr(function, "__kwdefaults__", None) or {})
    positional = []
    for number, name in list(enumerate(code.co_varnames[:named]))[skipped:]:
        must_be_placed = more or name not in defaults or number < code.co_posonlyargcount
        if number < code.co_argcount and must_be_placed:
            positional.append(values[name])
        elif name not in defaults or values[name] is not defaults[name]:
            keywords[name] = values[name]
    spelled = [_spell(value, imports) for value in (*positional, *more)]
    return ", ".join(spelled + [f"{name}={_spell(value, imports)}" for name, value in keywords.items()])


def _function_of(frame: FrameType) -> Any:
    name, values = frame.f_code.co_name, frame.f_locals
    owner = type(values["self"]) if "self" in values else values.get("cls")
    scopes = [vars(each) for each in getattr(owner, "__mro__", ())] or [frame.f_globals]
    found = (getattr(scope.get(name), "__func__", scope.get(name)) for scope in scopes)
    unwrapped = (getattr(each, "__wrapped__", each) for each in found)
    return next((each for each in unwrapped if getattr(each, "__code__", None) is frame.f_code), None)


def _spell(value: Any, imports: set[str] | None, depth: int = 0) -> str:
    """Write a value as source. With no `imports`, write only what needs none."""
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return f"float('{value}')"
    if kind in _SCALARS:
        source = repr(value)
    elif depth > 5 or (kind in (list, tuple, set, dict) and len(value) > _MOST_ITEMS):
        raise UnspellableError
    elif kind is dict:
        pairs = (
            f"{_spell(k, imports, depth + 1)}: {_spell(v, imports, depth + 1)}" for k, v in value.items()
        )
        source = "{" + ", ".join(pairs) + "}"
    elif kind in (list, tuple, set):
        items = [_spell(item, imports, depth + 1) for item in value]
        inner = ", ".join(sorted(items) if kind is set else items) + (
            "," if kind is tuple and len(items) == 1 else ""
        )
        brackets = {"list": "[{}]", "tuple": "({})", "set": "{{{}}}" if items else "set()"}
        source = brackets[kind.__name__].format(inner)
    elif imports is None:
        raise UnspellableError
    else:
        source = _spell_object(value, imports, depth)
    if len(source) > _LONGEST:
        raise UnspellableError
    return source


def _spell_object(value: Any, imports: set[str], depth: int) -> str:
    kind = type(value)
    if kind.__module__ in _SELF_DESCRIBING:
        imports.add(f"import {kind.__module__}")
        return _SELF_DESCRIBING[kind.__module__] + repr(value)
    if hasattr(kind, "__members__"):
        return f"{_named(kind, imports)}.{value.name}"
    fields = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "_fields", None)
    if fields:
        given = (f"{name}={_spell(getattr(value, name), imports, depth + 1)}" for name in fields)
        return f"{_named(kind, imports)}({', '.join(given)})"
    steps = _histories.get(id(value), (None, []))[1]
    if steps and steps[-1].startswith("subject = "):
        imports.update(steps[:-1])
        return steps[-1].partition(" = ")[2]
    return _named(value, imports)


def _named(value: Any, imports: set[str]) -> str:
    """Return the shortest path to a class or function, which is the likeliest to be public."""
    name, parts = value.__name__, value.__module__.split(".")
    for module in (".".join(parts[: length + 1]) for length in range(len(parts))):
        if getattr(sys.modules.get(module), name, None) is value:
            if module == "builtins":
                return str(name)
            imports.add(f"import {module}")
            return f"{module}.{name}"
    raise UnspellableError
