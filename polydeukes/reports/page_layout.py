"""Decide which files and rows the page shows, in what order, and where each finding goes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from pdks_verify.verdict import Finding
from polydeukes.reports.diffs import DiffRow, FileDiff
from polydeukes.reports.page_code import edited_spans

MOST_ROWS = 3000
MOST_ROWS_OF_A_FILE = 500
MOST_FILES = 150
_ROWS_AROUND_A_FINDING = 4


@dataclass(frozen=True)
class Line:
    """One row of the page's diff, with the findings that are shown at it."""

    row: DiffRow
    edited: range = range(0)
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class FileSection:
    """The part of the page that is about one file."""

    path: str
    diff: FileDiff | None
    """None for a file that only a finding names."""
    findings: tuple[Finding, ...]
    blocks: tuple[tuple[Line, ...], ...] = ()
    rows_left_out: int = 0

    @property
    def outside(self) -> list[Finding]:
        placed = {finding.id for block in self.blocks for line in block for finding in line.findings}
        return [finding for finding in self.findings if finding.id not in placed]


@dataclass(frozen=True)
class PageLayout:
    """The page's files, and those that did not fit."""

    sections: tuple[FileSection, ...]
    files_left_out: tuple[FileDiff, ...]


def lay_out(diff: Sequence[FileDiff], strongest_first: Sequence[Finding]) -> PageLayout:
    files = {file.path: file for file in diff}
    renamed = {file.old_path: file.path for file in diff if file.old_path not in files}
    by_path: dict[str, list[Finding]] = {}
    for finding in strongest_first:
        by_path.setdefault(renamed.get(finding.path, finding.path), []).append(finding)
    sections: list[FileSection] = []
    left_out, room = [], MOST_ROWS
    for path in dict.fromkeys([*by_path, *files]):
        if path in by_path or (room > 0 and len(sections) < MOST_FILES):
            sections.append(_section(path, files.get(path), tuple(by_path.get(path, ())), room))
            room -= sum(map(len, sections[-1].blocks))
        else:
            left_out.append(files[path])
    return PageLayout(tuple(sections), tuple(left_out))


def count_rows(file: FileDiff, mark: str) -> int:
    return sum(row.mark == mark for hunk in file.hunks for row in hunk)


def excerpt_of(finding: Finding) -> Iterator[DiffRow]:
    excerpt = finding.excerpt
    for number, text in enumerate(excerpt.lines, excerpt.start):
        yield DiffRow(" ", number, None, text) if excerpt.side == "base" else DiffRow(" ", None, number, text)


def is_about(finding: Finding, row: DiffRow) -> bool:
    return finding.line == (row.old if finding.excerpt.side == "base" else row.new)


def _section(path: str, file: FileDiff | None, findings: tuple[Finding, ...], room: int) -> FileSection:
    if file is None:
        return FileSection(path, None, findings)
    hunks = file.hunks
    spots = ((number, at) for number, hunk in enumerate(hunks) for at in range(len(hunk)))
    kept = {*islice(spots, max(0, min(room, MOST_ROWS_OF_A_FILE))), *_spots_near(findings, hunks)}
    blocks = []
    # Neighbouring rows of a hunk keep the same distance from their place in this list.
    for (number, _), run in groupby(enumerate(sorted(kept)), lambda it: (it[1][0], it[1][1] - it[0])):
        rows = [hunks[number][at] for _, (_, at) in run]
        blocks.append(
            tuple(
                Line(row, edited, tuple(finding for finding in findings if is_about(finding, row)))
                for row, edited in zip(rows, edited_spans(rows), strict=True)
            )
        )
    return FileSection(path, file, findings, tuple(blocks), sum(map(len, hunks)) - len(kept))


def _spots_near(findings: Sequence[Finding], hunks: Sequence[Sequence[DiffRow]]) -> Iterator[tuple[int, int]]:
    wanted = {(finding.excerpt.side, finding.line) for finding in findings}
    for number, hunk in enumerate(hunks if wanted else ()):
        for at, row in enumerate(hunk):
            if ("base", row.old) in wanted or ("head", row.new) in wanted:
                near = range(
                    max(0, at - _ROWS_AROUND_A_FINDING), min(len(hunk), at + _ROWS_AROUND_A_FINDING + 1)
                )
                yield from ((number, it) for it in near)
