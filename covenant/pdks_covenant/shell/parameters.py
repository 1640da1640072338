"""Expand `$name` and the forms of `${name...}`."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.syntax.nodes import TEXT, WordPart
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.expansion import Expander
    from pdks_covenant.shell.state import State

_DEFAULTS = (":-", ":=", ":+", ":?", "-", "=", "+", "?")
_OPERATORS = (*_DEFAULTS, "##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", ",,", "^", ",", ":")
_LONGEST_EDITED = 500


def parameter_values(part: WordPart, expander: Expander) -> list[str]:
    if not part.inner or part.inner[0].kind != TEXT or not part.inner[0].text:
        return [UNKNOWN]
    head, tail = part.inner[0].text, part.inner[1:]
    size = next((at for at, c in enumerate(head) if not (c.isalnum() or c == "_")), len(head)) or 1
    name, rest, index = head[:size], [WordPart(TEXT, head[size:]), *tail], "0"
    if rest[0].text.startswith("["):
        subscript, rest = _cut(rest, "]")
        index = expander.text(subscript)[1:]
    operator = next((operator for operator in _OPERATORS if rest[0].text.startswith(operator)), "")
    operand = [piece for piece in (WordPart(TEXT, rest[0].text[len(operator) :]), *rest[1:]) if piece.text]
    if operand and not operator:
        expander.text(operand)
        return [UNKNOWN]
    values = _lookup(name, index, expander.state)
    is_list = name in "@*" or index in ("@", "*")
    if operator in _DEFAULTS:
        values = _with_default(name, values, operator, operand, expander)
    elif operator == ":" and is_list:
        values = _slice(["bash", *values] if name in "@*" else values, expander.text(operand))
    elif operator:
        values = _edited(values, operator, operand, expander)
    return values if is_list and not (part.quoted and "*" in (name, index)) else [" ".join(values)]


def _cut(parts: list[WordPart], separator: str) -> tuple[list[WordPart], list[WordPart]]:
    for at, part in enumerate(parts):
        if part.kind == TEXT and not part.quoted and separator in part.text:
            before, _, after = part.text.partition(separator)
            return [*parts[:at], WordPart(TEXT, before)], [WordPart(TEXT, after), *parts[at + 1 :]]
    return parts, [WordPart(TEXT, "")]


def _lookup(name: str, index: str, state: State) -> list[str]:
    """Return the variable's values, or an empty list if it is unset."""
    if name == "#":
        return [UNKNOWN if UNKNOWN in state.arguments else str(len(state.arguments))]
    if name in "@*":
        return state.arguments
    if name.isdigit():
        return _item(state.arguments, str(_number(name) or 0), 1) if name != "0" else [state.text_of("0")]
    value = state.variables.get(name, UNKNOWN)
    values = [] if value is None else [value] if isinstance(value, str) else value
    if index in ("@", "*"):
        return values
    return _item(values, state.text_of(index) if index.isidentifier() else index, 0)


def _item(values: list[str], index: str, first: int) -> list[str]:
    at = _number(index)
    if at is None or not all(map(is_known, values[: at - first])):
        return [UNKNOWN]
    return values[at - first :][:1]


def _number(text: str) -> int | None:
    try:
        return int(text.strip("() ") or 0)
    except ValueError:
        return None


def _with_default(
    name: str, values: list[str], operator: str, operand: list[WordPart], expander: Expander
) -> list[str]:
    fallback = expander.text(operand)
    if operator[-1] in "-=" and name.isidentifier() and name not in expander.state.variables:
        # The environment may set it, but the default is what its author expects.
        expander.shell.recorder.has_guessed = True
        values = []
    if operator[-1] == "?" or not all(map(is_known, values)):
        return [UNKNOWN] if operator[-1] == "+" else values
    is_set = any(values) if operator[0] == ":" else bool(values)
    if operator[-1] == "+":
        return [fallback] if is_set else []
    if not is_set and operator[-1] == "=":
        expander.state.variables[name] = fallback
    return values if is_set else [fallback]


def _slice(items: list[str], bounds: str) -> list[str]:
    offset, colon, length = bounds.partition(":")
    start, size = _number(offset), _number(length)
    if start is None or size is None or (items and not is_known(items[-1])):
        return [UNKNOWN]
    return items[start:][:size] if colon else items[start:]


def _edited(values: list[str], operator: str, operand: list[WordPart], expander: Expander) -> list[str]:
    operand, replacement = _cut(operand, "/") if operator[0] == "/" else (operand, [])
    pattern, new = expander.pattern(operand), expander.text(replacement)
    edited = []
    for value in values:
        expander.shell.budget.spend(0)
        if not is_known(value + pattern) or len(value) > _LONGEST_EDITED or len(new) > limits.PATH_LENGTH:
            edited.append(UNKNOWN)
        elif operator == ":":
            edited.append("".join(_slice(list(value), pattern)))
        elif operator[0] in "^,":
            change = str.upper if operator[0] == "^" else str.lower
            edited.append(change(value) if len(operator) == 2 else change(value[:1]) + value[1:])
        else:
            edited.append(_replaced(value, operator, pattern, new))
    return edited


def _replaced(value: str, operator: str, pattern: str, new: str) -> str:
    from pdks_covenant.shell.globs import matches

    sizes = range(len(value) + 1) if operator in ("#", "%") else range(len(value), -1, -1)
    if operator[-1] == "#":
        return next((new + value[size:] for size in sizes if matches(value[:size], pattern)), value)
    if operator[-1] == "%":
        cuts = (len(value) - size for size in sizes)
        return next((value[:cut] + new for cut in cuts if matches(value[cut:], pattern)), value)
    result, at = "", 0
    while at < len(value):
        end = next((end for end in range(len(value), at, -1) if matches(value[at:end], pattern)), 0)
        if end and operator == "/":
            return result + new + value[end:]
        result, at = (result + new, end) if end else (result + value[at], at + 1)
    return result
