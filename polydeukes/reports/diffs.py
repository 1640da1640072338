"""Lay out a change as a page or a forge shows it: hunks with three lines of context."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pdks_core.change import FileChange, Hunk
from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.redaction import Redactor, is_secret_file
from pdks_core.snapshot import Selection, Snapshot, take_snapshot
from pdks_core.text import split_lines, well_formed
from pdks_verify.sandbox.folders import scratch_folder
from pdks_verify.verdict import Verdict
from polydeukes.project_secrets import redactor_for

_CONTEXT = 3


@dataclass(frozen=True, slots=True)
class DiffRow:
    """One line of a shown diff, with its old and new numbers."""

    mark: Literal["+", "-", " "]
    old: int | None
    new: int | None
    text: str


@dataclass(frozen=True)
class FileDiff:
    """One file of a shown diff."""

    path: str
    old_path: str
    status: str
    hunks: tuple[tuple[DiffRow, ...], ...] = ()
    omitted: str = ""
    """Why its lines are not shown."""


def judged_diff(repository: Repository, verdict: Verdict) -> tuple[FileDiff, ...] | None:
    """Return the diff that was judged, or None unless this clone still has both of the verdict's trees."""
    head = verdict.head if verdict.source == "commit" else None
    selection = Selection(verdict.base, head, staged=verdict.source == "index")
    with (
        suppress(PdksError),
        scratch_folder() as scratch,
        take_snapshot(repository, selection, scratch) as now,
    ):
        if (now.base_commit, now.head.id) == (verdict.base, verdict.tree):
            return diff_of(now, redactor_for(now))
    return None


def diff_of(snapshot: Snapshot, redact: Redactor) -> tuple[FileDiff, ...]:
    return tuple(file_diff(snapshot, change, redact) for change in snapshot.changes)


def file_diff(snapshot: Snapshot, change: FileChange, redact: Redactor) -> FileDiff:
    names = (well_formed(change.path), well_formed(change.old_path or change.path), change.status)
    if any(map(is_secret_file, change.paths)):
        return FileDiff(*names, omitted="secret")
    if change.content != "text":
        return FileDiff(*names, omitted=change.content)
    # Whole files are redacted, as a private key is known by a first line that no hunk need hold.
    base, head = (
        split_lines(redact(well_formed((path and tree.text(path)) or "")))
        for tree, path in ((snapshot.base, change.old_path), (snapshot.head, change.new_path))
    )
    return FileDiff(*names, tuple(tuple(_rows(near, base, head)) for near in _runs(change.hunks)))


def _runs(hunks: tuple[Hunk, ...]) -> list[list[Hunk]]:
    """Group the edits whose contexts touch, which are shown as one."""
    runs: list[list[Hunk]] = []
    for hunk in hunks:
        if not runs or hunk.new_start - runs[-1][-1].new_lines.stop > 2 * _CONTEXT:
            runs.append([])
        runs[-1].append(hunk)
    return runs


def _rows(hunks: list[Hunk], base: list[str], head: list[str]) -> Iterator[DiffRow]:
    def unchanged(start: int, stop: int, shift: int) -> Iterator[DiffRow]:
        return (
            DiffRow(" ", n + shift, n, head[n - 1]) for n in range(max(1, start), min(stop, len(head) + 1))
        )

    shown = hunks[0].new_start - _CONTEXT
    for hunk in hunks:
        yield from unchanged(shown, hunk.new_start, hunk.old_start - hunk.new_start)
        yield from (DiffRow("-", line, None, base[line - 1]) for line in hunk.old_lines)
        yield from (DiffRow("+", None, line, head[line - 1]) for line in hunk.new_lines)
        shown = hunk.new_lines.stop
    yield from unchanged(shown, shown + _CONTEXT, hunks[-1].old_lines.stop - shown)
