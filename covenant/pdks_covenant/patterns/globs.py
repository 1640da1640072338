"""Translate path globs to JavaScript regexes."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_TOKEN = re.compile(r"\\.|\*+/?|\[[!^]?\]?[^\]/]*\]|.", re.DOTALL)
_ANYTHING, _FOLDERS, _IN_NAME = "[^]*", "(?:[^]*/)?", "[^/]*"
_GATE_TOKEN = re.compile(r"\*\*/?|.", re.DOTALL)
_GATE_WILDCARDS = {"**/": _FOLDERS, "**": _ANYTHING, "*": _IN_NAME, "?": "[^/]"}


def literal(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def is_glob(text: str) -> bool:
    return any(character in text for character in "*?[{")


def whole_path(glob: str) -> str:
    """Return a regex for a whole path, in picomatch's dialect with dot files included."""
    if glob.startswith("!"):
        return f"^(?!{whole_path(glob[1:])})"
    return f"^{translate(glob.removeprefix('./'))}$"


def translate(glob: str, *, for_gates: bool = False) -> str:
    """Return the glob as an unanchored regex.

    The gates' dialect has no escapes or `[classes]`, its `**` crosses folders even inside a name, and its
    `{a,b}` also matches a name that really holds those braces.
    """
    tokens: list[str] = (_GATE_TOKEN if for_gates else _TOKEN).findall(glob)
    if for_gates:
        parts = [_GATE_WILDCARDS.get(token) or literal(token) for token in tokens]
    else:
        parts = [_part(token, tokens[:at][-1:], tokens[at + 1 :][:1]) for at, token in enumerate(tokens)]
    for opening, *commas, closing in brace_groups(tokens):
        for comma in commas:
            parts[comma] = "|"
        as_written = literal("".join(tokens[opening : closing + 1]))
        parts[opening], parts[closing] = "(?:", f"|{as_written})" if for_gates else ")"
    return "".join(parts)


def brace_groups(tokens: Sequence[str]) -> list[list[int]]:
    """Return the positions of each `{a,b}`'s braces and commas. Braces with no comma are text."""
    opened: list[list[int]] = []
    groups = []
    for at, token in enumerate(tokens):
        if token == "{":
            opened.append([at])
        elif token == "," and opened:
            opened[-1].append(at)
        elif token == "}" and opened and len(marks := opened.pop()) > 1:
            groups.append([*marks, at])
    return groups


def _part(token: str, before: list[str], after: list[str]) -> str:
    if token.startswith("*"):
        slash = "/" if token.endswith("/") else ""
        starts_name = not before or before[0].endswith(("/", "{", ","))
        if token.startswith("**") and starts_name and (slash or after in ([], [","], ["}"])):
            return _FOLDERS if slash else _ANYTHING
        return _IN_NAME + slash
    if token.startswith("[") and len(token) > 2:
        inner = token[1:-1].replace("\\", "\\\\").replace("]", "\\]")
        backwards = any(low > high for low, high in re.findall(r"(?=(.)-(.))", inner))
        # A folder may really be called `[id]`.
        one_of = f"[^/{inner[1:]}]" if inner[0] in "!^" else f"[{inner}]"
        return literal(token) if backwards else f"(?:{literal(token)}|{one_of})"
    return "[^/]" if token == "?" else literal(token[-1] if token.startswith("\\") else token)
