"""The gates' own dialects of glob and regex."""

import re

from pdks_covenant.patterns.globs import literal

_WILDCARDS = {"**/": "(?:[^]*/)?", "**": "[^]*", "*": "[^/]*", "?": "[^/]"}
_CHOICES = r"\{[^{},]*,[^{}]*\}"
_POSIX = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "word": r"\w",
    "space": r"\s",
    "blank": r" \t",
    "xdigit": "0-9a-fA-F",
    "punct": r"!-/:-@\[-`{-~",
}
_RE2_TOKEN = re.compile(r"\\Q(.*?)(?:\\E|$)|\\[pP]\{?\w+\}?|\\.|\[:(\w+):\]|\(\?<?[=!]|\(\?<", re.DOTALL)


def glob_regex(glob: str) -> str:
    """With no `/`, it matches at any depth. A folder's name does not cover what is in it."""
    start = "^" if "/" in glob else "(?:^|/)"
    return start + _translated(glob.removeprefix("./").removeprefix("/")) + "$"


def _translated(glob: str) -> str:
    def part_regex(part: str) -> str:
        if re.fullmatch(_CHOICES, part):
            # A name may really hold braces.
            return f"(?:{'|'.join([*map(_translated, part[1:-1].split(',')), literal(part)])})"
        return _WILDCARDS.get(part) or literal(part)

    return "".join(map(part_regex, re.split(rf"({_CHOICES}|\*\*/|\*\*|\*|\?)", glob)))


def branches_regex(names: list[str]) -> str:
    """A name's `*` is any text."""
    return "^(?:{})$".format("|".join(".*".join(map(re.escape, name.split("*"))) for name in names))


def re2_as_python(pattern: str) -> str:
    def translated(token: re.Match[str]) -> str:
        if token[1] is not None:
            return re.escape(token[1])
        if re.fullmatch(r"\\[1-9]|\(\?<?[=!]", token[0]):
            raise ValueError(f"/{pattern}/ has a look-around or a back-reference, which RE2 lacks.")
        known = {r"\z": r"\Z", "(?<": "(?P<", r"\pL": r"[^\W\d_]", r"\p{L}": r"[^\W\d_]"}
        return _POSIX.get(token[2] or "") or known.get(token[0], token[0])

    source = _RE2_TOKEN.sub(translated, pattern)
    try:
        re.compile(source)
    except (re.error, OverflowError) as error:
        raise ValueError(f"/{pattern}/ is not a regex: {error}.") from None
    return source
