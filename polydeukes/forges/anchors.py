"""Find the line of a pull request's diff that a finding's comment belongs on."""

import re
from collections.abc import Iterator

from pdks_core.text import split_lines, squash, without_bom
from pdks_verify.verdict import Finding
from polydeukes.forges.forge import Spot
from polydeukes.reports.diffs import DiffRow, FileDiff

_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


def read_patch(patch: str) -> tuple[tuple[DiffRow, ...], ...]:
    """Parse one file's hunks, as both forges give them."""
    hunks: list[list[DiffRow]] = []
    old = new = 0
    for line in split_lines(patch):
        mark, content = line[:1], line[1:]
        if header := _HEADER.match(line):
            old, new = int(header[1]), int(header[2])
            hunks.append([])
        elif hunks and mark != "\\":
            if mark == "+":
                hunks[-1].append(DiffRow("+", None, new, content))
            elif mark == "-":
                hunks[-1].append(DiffRow("-", old, None, content))
            else:
                hunks[-1].append(DiffRow(" ", old, new, content))
            old, new = old + (mark != "+"), new + (mark != "-")
    return tuple(map(tuple, hunks))


def spot_of(finding: Finding, file: FileDiff, *, is_same_commit: bool) -> Spot | None:
    """Return the diff's line for the finding's comment, if there is one.

    On another commit, such as a test merge, lines have other numbers and are known by their text.
    """
    side = dict(_numbered(file, finding.excerpt.side))
    if is_same_commit or not finding.excerpt.lines:
        return Spot(file, side[finding.line]) if finding.line in side else None

    def reads_alike(number: int) -> bool:
        shift = number - finding.line
        shown = range(finding.excerpt.start, finding.excerpt.start + len(finding.excerpt.lines))
        pairs = ((side[line + shift], finding.excerpt.line(line)) for line in shown if line + shift in side)
        return all(_begins(row, text) for row, text in pairs)

    nearest = min(filter(reads_alike, side), key=lambda number: abs(number - finding.line), default=None)
    return None if nearest is None else Spot(file, side[nearest])


def _numbered(file: FileDiff, side: str) -> Iterator[tuple[int, DiffRow]]:
    for row in (row for hunk in file.hunks for row in hunk):
        if number := row.old if side == "base" else row.new:
            yield number, row


def _begins(row: DiffRow, text: str) -> bool:
    """Return whether the row starts with the text. An excerpt holds only the start of a long line."""
    line = squash(without_bom(row.text))
    return line.startswith(text) if len(text) > 200 else line == text
