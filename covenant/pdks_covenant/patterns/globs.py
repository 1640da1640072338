"""Path globs, as JavaScript regexes."""

import re

_TOKEN = re.compile(r"\\.|\*+/?|\[[!^]?\]?[^\]/]*\]|.", re.DOTALL)
_ANYTHING, _FOLDERS, _IN_NAME = "[^]*", "(?:[^]*/)?", "[^/]*"


def literal(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def is_glob(text: str) -> bool:
    return any(character in text for character in "*?[{")


def whole_path(glob: str) -> str:
    """picomatch's dialect, with dot files included."""
    if glob.startswith("!"):
        return f"^(?!{whole_path(glob[1:])})"
    return f"^{translate(glob.removeprefix('./'))}$"


def translate(glob: str) -> str:
    tokens: list[str] = _TOKEN.findall(glob)
    parts = [_part(token, tokens[:at][-1:], tokens[at + 1 :][:1]) for at, token in enumerate(tokens)]
    opened: list[list[int]] = []
    for at, token in enumerate(tokens):
        if token == "{":
            opened.append([at])
        elif token == "," and opened:
            opened[-1].append(at)
        elif token == "}" and opened and len(marks := opened.pop()) > 1:
            for comma in marks[1:]:
                parts[comma] = "|"
            parts[marks[0]], parts[at] = "(?:", ")"
    return "".join(parts)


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
