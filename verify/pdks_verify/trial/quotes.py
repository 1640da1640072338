"""Find quoted text in a file, however it was wrapped, indented or commented."""

import re
from bisect import bisect_right
from itertools import accumulate

from pdks_core.git.objects import Tree
from pdks_core.redaction import is_secret_file
from pdks_core.text import squash
from pdks_verify.syntax.outline import Outline, outline, outline_in

_COMMENT_PREFIX = re.compile(r"^\s*(#+:?|//[/!]?|\*|>)\s")
_SHORTEST = 6


def find_quote(file: Outline, quote: str) -> list[range]:
    """Return the lines of each occurrence of the quote."""
    wanted = " ".join(filter(None, map(_plain, quote.split("\n"))))
    rows = [(number, plain) for number, text in enumerate(file.lines, 1) if (plain := _plain(text))]
    starts = list(accumulate((len(text) + 1 for _, text in rows), initial=0))
    whole = " ".join(text for _, text in rows)

    def line_at(offset: int) -> int:
        return rows[bisect_right(starts, offset) - 1][0]

    matches = re.finditer(re.escape(wanted), whole) if wanted else ()
    return [range(line_at(match.start()), line_at(match.end() - 1) + 1) for match in matches]


def says_something(quote: str) -> bool:
    """Return whether the quote is more than a word or a bracket, which can be found anywhere."""
    return len(squash(quote)) >= _SHORTEST and len(re.findall(r"\w+|->|[^\x00-\u2e7f]", quote)) >= 2


def quotable(tree: Tree, path: str) -> Outline:
    return outline(path, "") if is_secret_file(path) else outline_in(tree, path)


def _plain(line: str) -> str:
    return squash(_COMMENT_PREFIX.sub("", line))
