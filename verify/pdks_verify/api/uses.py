"""Tell which callers and documented examples still count on a name."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line
from pdks_verify.claims import Quote
from pdks_verify.file_kinds import is_prose, is_test

_ABOUT_THE_PAST = r"change-?(log|s)|history|news|release|versions|what.?s.?new|upgrad|migrat|deprecat"
_OUTDATED = re.compile(
    rf"{_ABOUT_THE_PAST}|removed|renamed|no longer|previously|used to|instead|\b(before|old|legacy)\b", re.I
)
_HEADING = re.compile(r"^#+ .*|^\w.*(?=\n[=~^*-]{3,}$)", re.MULTILINE)
_LINES_OF_LEAD_IN = 6
_LONGEST_QUOTE = 2000


@dataclass(frozen=True)
class UseLeft:
    """A caller or an example that head still has, and that the change did not touch."""

    quote: Quote
    where: str
    is_example: bool

    @property
    def oracle(self) -> str:
        user = "the example" if self.is_example else "the caller"
        return f'{user} at {self.where} still says "{one_line(self.quote.quote)}"'


def use_left(snapshot: Snapshot, path: str, lines: range, name: str, *, is_example: bool) -> UseLeft | None:
    """Return the use on these lines of head, if it is an oracle.

    A test is none here: it fails, and the checks say so.
    """
    if is_test(path) or not _is_left_alone(snapshot, path, lines, name):
        return None
    text = "\n".join((snapshot.head.text(path) or "").split("\n")[lines.start - 1 : lines.stop - 1])
    return UseLeft(Quote(path=path, quote=text.strip()[:_LONGEST_QUOTE]), f"{path}:{lines.start}", is_example)


def _is_left_alone(snapshot: Snapshot, path: str, lines: range, name: str) -> bool:
    change = snapshot.change_at(path)
    if change is None:
        return True
    if change.status != "modified" or any(set(hunk.new_lines) & set(lines) for hunk in change.hunks):
        return False
    written = "\n".join(line for hunk in change.hunks for line in hunk.added)
    return not (is_manual(path) and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", written))


def is_manual(path: str) -> bool:
    """Return whether the file is a document that describes the present."""
    return is_prose(path) and not re.search(_ABOUT_THE_PAST, path, re.IGNORECASE)


def manual_of(tree: Tree) -> str:
    return "\n".join(tree.text(path) or "" for path in tree.entries if is_manual(path))


def current_lines(text: str) -> Callable[[int], bool]:
    """Return a test of whether a document's line shows how things are, and not how they were."""
    lines = text.split("\n")
    headings = {text.count("\n", 0, found.start()) + 1: found[0] for found in _HEADING.finditer(text)}

    def is_current(line: int) -> bool:
        above = [title for number, title in headings.items() if number <= line]
        lead_in = lines[max(line - 1 - _LINES_OF_LEAD_IN, 0) : line]
        in_history = any(re.search(_ABOUT_THE_PAST, title, re.IGNORECASE) for title in above)
        return not in_history and not _OUTDATED.search(" ".join([*above[-1:], *lead_in]))

    return is_current
