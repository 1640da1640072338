"""The Python code whose behaviour a change may have altered, and the public ways to reach it."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Literal

from pdks_core.snapshot import Snapshot
from pdks_verify.execution.budget import Deadline, SearchBudget
from pdks_verify.languages.python.analysis.data_users import changed_data, users_of
from pdks_verify.languages.python.analysis.modules import (
    Definition,
    Function,
    Module,
    is_library,
    is_private,
    last_name,
    mentioned,
    module_in,
)
from pdks_verify.languages.python.analysis.moves import Moves
from pdks_verify.languages.python.analysis.shapes import (
    data_of,
    differing,
    heading,
    members_of,
    shape_of,
    statements,
)
from pdks_verify.languages.python.analysis.target import Target, sides_of, twin_in
from pdks_verify.languages.python.projects import main_project

Side = Literal["base", "head"]
_MOST_MODULES = 400
_MOST_CALLERS = 40
_CALLER_DEPTH = 3
_PLANNING_SHARE = 0.15


class Targets:
    """The changed Python functions, and the public ways to reach them."""

    def __init__(self, snapshot: Snapshot, budget: SearchBudget, *, with_moves: bool = False) -> None:
        """Find the targets. With `with_moves`, what only moved to another module is one too."""
        self.snapshot, self.budget = snapshot, budget
        self.moves, self._with_moves = Moves(snapshot), with_moves
        self.paths = [each.path for each in snapshot.changes if each.new_path and is_library(each.path)]
        self.project = main_project(snapshot.head, self.paths)
        """The project in whose environment the search runs."""
        self.unread: list[str] = []
        """What there was no time to read."""
        self.all = self._find()

    @cached_property
    def library(self) -> list[Module]:
        """Return the project's modules; of a very large project, those nearest to the change."""
        changed = set(self.paths)
        folders = {path.rpartition("/")[0] for path in self.paths}
        paths = sorted(
            filter(is_library, self.snapshot.head.entries),
            key=lambda path: (path not in changed, path.rpartition("/")[0] not in folders, path),
        )
        deadline = self.budget.deadline(_PLANNING_SHARE)
        wanted = paths[:_MOST_MODULES] if changed else []
        modules = [module_in(self.snapshot.head, path) for path in deadline.until(wanted)]
        if deadline.was_missed:
            self.unread.append("callers in other modules")
        return modules

    def _find(self) -> list[Target]:
        deadline = self.budget.deadline(_PLANNING_SHARE)
        found: list[Target] = []
        read: list[str] = []
        for path in deadline.until(self.paths):
            found += self._edited_in(path, deadline)
            if not deadline.was_missed:
                read.append(path)
        self.unread += self.paths[len(read) :]
        own = {(target.path, target.symbol) for target in found}
        users: dict[tuple[str, str], Target] = {}
        for each in sorted(self._users_of_data(read), key=lambda user: not user.edited):
            users.setdefault((each.path, each.symbol), each)
        return found + [each for key, each in users.items() if key not in own]

    @cached_property
    def entries(self) -> list[Definition]:
        """Return the public functions and methods that are targets, and then their callers, nearest first."""
        everything = [each for module in self.library for each in module.definitions]
        wanted = {(target.path, target.symbol) for target in self.all}
        reached = [each for each in everything if (each.module.path, each.qualified) in wanted]
        own, ring = len(reached), reached
        for _ in range(_CALLER_DEPTH):
            names = {each.owner if each.name in ("__init__", "__new__") else each.name for each in ring}
            known, deadline = set(reached), self.budget.deadline(_PLANNING_SHARE)
            ring = [it for it in deadline.until(everything) if it not in known and names & it.mentions]
            reached = reached + ring[:_MOST_CALLERS]
        return [each for each in reached[: own + _MOST_CALLERS] if not is_private(each.name)]

    def origin(self, target: Target) -> Module:
        """Return the module in which base has the target."""
        return self.moves.origin(target.path, target.symbol)

    def marks(self, side: Side) -> dict[str, list[tuple[int, int]]]:
        """Return, by file, the spans of lines whose execution is to be recorded."""
        spans: dict[str, list[tuple[int, int]]] = {}
        for target in self.all:
            path = target.path if side == "head" else self.origin(target).path
            if lines := target.lines if side == "head" else target.old_lines:
                spans.setdefault(path, []).append((lines.start, lines.stop))
        return spans

    def _edited_in(self, path: str, deadline: Deadline) -> Iterator[Target]:
        own, new = sides_of(self.snapshot, path)
        for definition in deadline.until(new.definitions):
            old = self.moves.origin(path, definition.qualified)
            before, is_asked_for = twin_in(old, definition), self._with_moves and old.path != own.path
            if before is None or is_asked_for or shape_of(before.node) != shape_of(definition.node):
                is_new = before is None and not self._overrides(definition, old)
                yield replace(_target(definition, before), is_new=is_new)
        for name, node in deadline.until(new.classes.items()) if own.is_readable else ():
            old = self.moves.origin(path, name)
            earlier = old.classes.get(name)
            if (heading(earlier) != heading(node)) if earlier else name in data_of(old.node):
                bases = tuple(map(last_name, earlier.bases if earlier else ()))
                yield Target(path, name, node.lineno, range(0), frozenset(), old_bases=bases)
            if earlier:
                members = members_of(node)
                for member in sorted(differing(members_of(earlier), members)):
                    line = members[member].lineno if member in members else node.lineno
                    if not isinstance(members.get(member), Function) and not is_private(member):
                        yield Target(path, f"{name}.{member}", line, range(0), frozenset())

    def _users_of_data(self, paths: list[str]) -> list[Target]:
        data = changed_data(self.moves, paths)
        modules = self.library if data else [module_in(self.snapshot.head, path) for path in paths]
        deadline = self.budget.deadline(_PLANNING_SHARE)
        former = {} if self._with_moves or self.unread else self.moves.former_names
        users = [
            it
            for module in deadline.until(modules)
            for it in users_of(self.moves, module, data, former, deadline)
        ]
        if deadline.was_missed:
            self.unread.append("users of changed constants and imports")
        return users

    def _overrides(self, method: Definition, old: Module) -> bool:
        """Return whether a new method of an old class may take the place of an inherited one."""
        if method.owner not in old.classes:
            return False
        names, classes = {method.owner}, [it for module in self.library for it in module.classes.values()]
        for _ in range(_CALLER_DEPTH):
            names |= {it for node in classes if node.name in names for b in node.bases for it in mentioned(b)}
        inherited = (it for node in classes if node.name in names - {method.owner} for it in members_of(node))
        is_built_in = any(hasattr(getattr(builtins, name, object), method.name) for name in names)
        return method.name.endswith("__") or is_built_in or method.name in inherited


def _target(now: Definition, before: Definition | None) -> Target:
    new, old = statements(now.node), statements(before.node) if before else []
    edited, old_edited = _only_in(new, old), _only_in(old, new)
    line = min(edited, default=now.node.lineno)
    if not edited:
        # Only a removal, a reordering or the signature: any of its statements may now act otherwise.
        edited = frozenset(node.lineno for node in new[:1])
    old_lines = before.lines if before else range(0)
    return Target(now.module.path, now.qualified, line, now.lines, edited, old_lines, old_edited)


def _only_in(these: list[ast.stmt], those: list[ast.stmt]) -> frozenset[int]:
    unmatched, lines = Counter(map(heading, those)), set()
    for node in these:
        unmatched[heading(node)] -= 1
        if unmatched[heading(node)] < 0:
            lines.add(node.lineno)
    return frozenset(lines)
