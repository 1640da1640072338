"""What the static checks find, and how they tell a new fault from an old one."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_core.text import squash
from pdks_verify.lab import Lab
from pdks_verify.syntax.outline import outline_in


class FaultKind(StrEnum):
    """The values are stored in proofs. A fault of an earlier kind often causes those of a later one."""

    CONFLICT = "conflict-markers"
    SYNTAX = "syntax"
    IMPORT = "import"
    NAME = "undefined-name"
    DOCTEST = "doctest"
    DELETED_DOCTEST = "deleted-doctest"


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    path: str
    line: int
    subject: str = ""
    """What tells it from others of its kind in the file, such as the undefined name."""
    message: str = ""
    is_certain: bool = True
    """False while it is a guess that a real tool has yet to confirm."""
    examples: str = ""
    """The text of a doctest."""


Finder = Callable[[Tree, Sequence[str]], Awaitable[list[Fault]]]


@dataclass
class Inspection:
    """The files that one run of the static checks reads, and what it could not check."""

    lab: Lab
    paths: Sequence[str]
    """Text files of head."""
    is_replay: bool = False
    """A replay asks whether a fault stands, and not whether it is new."""
    notes: set[str] = field(default_factory=set)
    gaps: set[str] = field(default_factory=set)

    @property
    def snapshot(self) -> Snapshot:
        return self.lab.snapshot

    def ending_in(self, *suffixes: str) -> list[str]:
        return [path for path in self.paths if path.endswith(suffixes)]

    async def introduced(self, find: Finder, paths: Sequence[str]) -> list[Fault]:
        """Return the faults that head has and base had not. Base is read only if head has any."""
        snapshot = self.snapshot
        found = await find(snapshot.head, paths) if paths else []
        if self.is_replay or not found:
            return found
        suffixes = {_suffix(fault.path) for fault in found}
        # Faulty code may have been moved here from any other file that the change touches.
        touched = (change.old_path for change in snapshot.changes if change.old_path)
        earlier = {snapshot.base_path(fault.path) for fault in found}
        earlier |= {path for path in touched if _suffix(path) in suffixes}
        old = await find(snapshot.base, sorted(path for path in earlier if path in snapshot.base))
        return _not_among(snapshot, found, old)


def _not_among(snapshot: Snapshot, found: list[Fault], old: Iterable[Fault]) -> list[Fault]:
    in_file, on_line = set(), set()
    for fault in old:
        in_file.add((fault.kind, fault.subject, snapshot.head_path(fault.path)))
        if fault.subject and _is_removed(snapshot, fault):
            on_line.add((fault.kind, fault.subject, _line(snapshot.base, fault)))
    return [
        fault
        for fault in found
        if (fault.kind, fault.subject, fault.path) not in in_file
        and not (on_line and (fault.kind, fault.subject, _line(snapshot.head, fault)) in on_line)
    ]


def _is_removed(snapshot: Snapshot, fault: Fault) -> bool:
    change = snapshot.change_at(fault.path)
    return change is not None and any(fault.line in hunk.old_lines for hunk in change.hunks)


def _line(tree: Tree, fault: Fault) -> str:
    return squash(outline_in(tree, fault.path).source(range(fault.line, fault.line + 1)))


def _suffix(path: str) -> str:
    return path.rpartition(".")[2]
