"""What the static checks find, and how they tell a new fault from an old one."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol, runtime_checkable

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_core.text import some_of, squash
from pdks_verify.execution.executor import Executor
from pdks_verify.static.lookup import text_in
from pdks_verify.static.parsing import first_error_line
from pdks_verify.syntax.outline import outline_in

NO_SANDBOX = "there is no sandbox. Install one, or pass --allow-unsandboxed"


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
    """One thing that a static check found wrong."""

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

    executor: Executor
    paths: Sequence[str]
    """Text files of head."""
    is_replay: bool = False
    """A replay asks whether a fault stands, and not whether it is new."""
    notes: set[str] = field(default_factory=set)
    gaps: set[str] = field(default_factory=set)

    @property
    def snapshot(self) -> Snapshot:
        return self.executor.snapshot

    def ending_in(self, *suffixes: str) -> list[str]:
        return [path for path in self.paths if path.endswith(suffixes)]

    def keep_certain(self, errors: list[Fault], remedy: str) -> list[Fault]:
        """Return the syntax errors that a real parser confirmed. The others become a gap."""
        if places := [f"{error.path}:{error.line}" for error in errors if not error.is_certain]:
            self.gaps.add(f"No parser could confirm what seems a syntax error at {some_of(places)}. {remedy}")
        return [error for error in errors if error.is_certain]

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
        return [fault for fault in _not_among(snapshot, found, old) if not _was_hidden(snapshot, fault, old)]


Recheck = Callable[[Executor, FaultKind, str, str, str], Awaitable[tuple[Fault | None, str]]]
"""Takes a fault's kind, subject, path and stored text. Returns the fault, or any doubt that it is gone."""


@dataclass(frozen=True, kw_only=True)
class SyntaxParser:
    """A toolchain's own parser, which confirms the syntax errors that tree-sitter suspects."""

    program: str
    suffix: str
    command: str
    """Parses `{file}`, and writes its errors to stderr."""
    error: re.Pattern[str]
    """Has the groups `line` and `message`."""


@dataclass(frozen=True, kw_only=True)
class StaticChecks:
    """One language's static checks. Each check picks its own files from the inspection."""

    checks: Sequence[Callable[[Inspection], Awaitable[list[Fault]]]] = ()
    parser: SyntaxParser | None = None
    rechecks: Mapping[FaultKind, Recheck] = field(default_factory=dict)
    """For the kinds of fault that a replay cannot find by running the checks again."""


@runtime_checkable
class StaticallyChecked(Protocol):
    """The part of a language that the static probe uses."""

    def static_checks(self) -> StaticChecks | None: ...


def static_checks_of(executor: Executor) -> list[StaticChecks]:
    """Return the checks of each of the executor's languages that has any."""
    languages = executor.environment.languages
    return list(filter(None, (it.static_checks() for it in languages if isinstance(it, StaticallyChecked))))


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


def _was_hidden(snapshot: Snapshot, fault: Fault, old: list[Fault]) -> bool:
    """Return whether base may have had the fault too, in a file that did not parse.

    In a file that could not be read on base, only the added lines are known to be the change's.
    """
    path, change = snapshot.base_path(fault.path), snapshot.change_at(fault.path)
    if fault.kind is not FaultKind.NAME or not change:
        return False
    if any(fault.line in hunk.new_lines for hunk in change.hunks):
        return False
    was_broken = any(it.path == path and it.kind is FaultKind.SYNTAX for it in old)
    return was_broken or first_error_line(path, text_in(snapshot.base, path)) is not None


def _is_removed(snapshot: Snapshot, fault: Fault) -> bool:
    change = snapshot.change_at(fault.path)
    return change is not None and any(fault.line in hunk.old_lines for hunk in change.hunks)


def _line(tree: Tree, fault: Fault) -> str:
    return squash(outline_in(tree, fault.path).source(range(fault.line, fault.line + 1)))


def _suffix(path: str) -> str:
    return path.rpartition(".")[2]
