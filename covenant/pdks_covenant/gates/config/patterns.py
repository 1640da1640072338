"""Translate the gates' own dialects of glob and regex."""

import re
from itertools import pairwise

from pdks_covenant.patterns.globs import brace_groups, translate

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
    """Return the glob's regex. With no `/`, it matches at any depth. A folder does not cover its content."""
    regexes = []
    for each in readings(glob):
        body = translate(each.removeprefix("./").removeprefix("/"), for_gates=True)
        regexes.append(f"^{body}$" if "/" in each else f"(?:^|/){body}$")
    return "|".join(regexes)


def readings(glob: str) -> list[str]:
    """Return the glob, and its choices one by one where they decide its anchor, as in `{.env,db/keys}`."""
    before, choices, after = first_choices(glob)
    if not choices or "/" in before or "/" not in glob:
        return [glob]
    found = [glob]
    for each in (before + choice + after for choice in choices):
        is_undecided = any("/" in choice for choice in first_choices(each)[1])
        found += readings(each) if is_undecided else [each]
    return found


def first_choices(glob: str) -> tuple[str, list[str], str]:
    """Return what precedes the first `{a,b}`, its choices, and what follows."""
    groups = brace_groups(glob)
    if not groups:
        return glob, [], ""
    marks = min(groups)
    return glob[: marks[0]], [glob[one + 1 : other] for one, other in pairwise(marks)], glob[marks[-1] + 1 :]


def branches_regex(names: list[str]) -> str:
    """Return a regex for any of these branch names, in which `*` is any text."""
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
