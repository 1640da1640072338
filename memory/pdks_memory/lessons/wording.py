"""Read a lesson's words: the code that they name, and whether another lesson says the same."""

import re

_CALLED_OR_QUOTED = re.compile(r"`([^\W\d][\w.]*)(?:\([^`]*\))?`|(?<![\w.`/])([^\W\d][\w.]*)\((?!s\))")
_COMPOUND = re.compile(r"(?<![\w./])(?:_*[a-z][a-z\d]*_\w+|[A-Za-z][a-z\d]+[A-Z]\w*)(?![\w/]|\.\w)")
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_]+")
_FILLER = frozenset(
    re.findall(r"\w+", "a an and are as at be by for in is it its of on or so that the this to")
)
_STEM = 5
_SHARE_IF_NEAR, _SHARE_ELSEWHERE = 0.6, 0.9


def names_in(text: str) -> list[str]:
    """Return the words that are written as code: in backticks, as a call, in snake case or camel case."""
    marked = ["".join(groups) for groups in _CALLED_OR_QUOTED.findall(text)]
    return list(dict.fromkeys(marked + _COMPOUND.findall(text)))


def says_the_same(one: str, other: str, *, is_near: bool) -> bool:
    """Compare two texts by the share of their words that both have. Those about the same code need fewer."""
    first, second = _stems(one), _stems(other)
    share = 2 * len(first & second) / max(len(first) + len(second), 1)
    return share > (_SHARE_IF_NEAR if is_near else _SHARE_ELSEWHERE)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in _WORD.findall(text.lower()) if word not in _FILLER}
