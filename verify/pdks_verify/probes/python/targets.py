"""The Python code whose behaviour a change may have altered, and the public ways to reach it."""

import ast
import builtins
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from pdks_core.snapshot import Snapshot
from pdks_verify.probes.budget import Budget, Deadline
from pdks_verify.probes.python.modules import (
    Definition,
    Function,
    Module,
    extent,
    is_library,
    is_private,
    last_name,
    mentioned,
    module_in,
)
from pdks_verify.probes.python.shapes import (
    data_of,
    differing,
    heading,
    members_of,
    own_parts,
    rebound,
    shape_of,
    statements,
)

Side = Literal["base", "head"]
_MOST_MODULES = 400
_MOST_CALLERS = 40
_CALLER_DEPTH = 3
_PLANNING_SHARE = 0.15


@dataclass(frozen=True)
class Target:
    path: str
    symbol: str
    line: int
    lines: range
    """On head; empty for a member of a class that is no function, and for a class's own heading."""
    edited: frozenset[int]
    """The first lines of the statements that changed, or that use changed data."""
    old_lines: range = range(0)
    old_edited: frozenset[int] = frozenset()
    is_new: bool = False
    cause: tuple[str, int] | None = None
    """The changed data or import that it uses, where its own text is as it was."""
    old_bases: tuple[str, ...] = ()

    @property
    def owner(self) -> str:
        """The class that it is, or is a member of."""
        return self.symbol.rpartition(".")[0] or ("" if self.lines else self.symbol)


class Targets:
    def __init__(self, snapshot: Snapshot, budget: Budget) -> None:
        self.snapshot, self.budget = snapshot, budget
        self.paths = [each.path for each in snapshot.changes if each.new_path and is_library(each.path)]
        self.unread: list[str] = []
        """What there was no time to read."""
        self.all = self._find()

    @cached_property
    def library(self) -> list[Module]:
        """Of a very large project, the modules nearest to the change."""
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
        """The public functions and methods that are targets, and then their callers, nearest first."""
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

    def marks(self, side: Side) -> dict[str, list[tuple[int, int]]]:
        """By file, the spans of lines whose execution is to be recorded."""
        spans: dict[str, list[tuple[int, int]]] = {}
        for target in self.all:
            path = target.path if side == "head" else self.snapshot.base_path(target.path)
            if lines := target.lines if side == "head" else target.old_lines:
                spans.setdefault(path, []).append((lines.start, lines.stop))
        return spans

    def _sides(self, path: str) -> tuple[Module, Module]:
        snapshot = self.snapshot
        return module_in(snapshot.base, snapshot.base_path(path)), module_in(snapshot.head, path)

    def _edited_in(self, path: str, deadline: Deadline) -> Iterator[Target]:
        old, new = self._sides(path)
        for definition in deadline.until(new.definitions):
            before = _twin(old, definition)
            if before is None or shape_of(before.node) != shape_of(definition.node):
                is_new = before is None and not self._overrides(definition, old)
                yield replace(_target(definition, before), is_new=is_new)
        for name, node in deadline.until(new.classes.items()) if old.is_readable else ():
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

    def _overrides(self, method: Definition, old: Module) -> bool:
        """A new method of an old class may take the place of one that the class inherited."""
        if method.owner not in old.classes:
            return False
        names, classes = {method.owner}, [it for module in self.library for it in module.classes.values()]
        for _ in range(_CALLER_DEPTH):
            names |= {it for node in classes if node.name in names for b in node.bases for it in mentioned(b)}
        inherited = (it for node in classes if node.name in names - {method.owner} for it in members_of(node))
        is_built_in = any(hasattr(getattr(builtins, name, object), method.name) for name in names)
        return method.name.endswith("__") or is_built_in or method.name in inherited

    def _users_of_data(self, paths: list[str]) -> Iterator[Target]:
        data: dict[str, tuple[str, int]] = {}
        for path in paths:
            old, new = self._sides(path)
            classes = [
                (data_of(old.classes[name]), data_of(it))
                for name, it in new.classes.items()
                if name in old.classes
            ]
            for before, after in ((data_of(old.node), data_of(new.node)), *classes):
                for name, nodes in after.items():
                    earlier = list(map(heading, before.get(name, nodes)))
                    if earlier != list(map(heading, nodes)):
                        edited = next((it for it in nodes if heading(it) not in earlier), nodes[0])
                        data[name] = (path, self._first_edit(path, edited))
                    elif used := data.keys() & {it for node in nodes for it in mentioned(node)} - {name}:
                        data.setdefault(name, data[min(used)])
        modules = self.library if data else [module_in(self.snapshot.head, path) for path in paths]
        deadline, changed = self.budget.deadline(_PLANNING_SHARE), set(paths)
        for module in deadline.until(modules):
            old, _ = self._sides(module.path)
            moved = rebound(old, module) if module.path in changed else {}
            causes = {name: (module.path, line) for name, line in moved.items()} | data
            for definition in deadline.until(module.definitions) if causes else ():
                used = causes.keys() & definition.mentions
                for user in _with_those_it_sets_up(definition) if used else ():
                    if twin := _twin(old, user):
                        now, then = (_using(each.node, used) for each in (user, twin))
                        place = (module.path, user.qualified, min(now, default=user.node.lineno))
                        yield Target(*place, user.lines, now, twin.lines, then, cause=causes[min(used)])
        if deadline.was_missed:
            self.unread.append("users of changed constants and imports")

    def _first_edit(self, path: str, node: ast.stmt) -> int:
        change = self.snapshot.change_at(path)
        starts = (hunk.new_start for hunk in (change.hunks if change else ()))
        return next((line for line in starts if line in extent(node)), node.lineno)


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


def _with_those_it_sets_up(user: Definition) -> list[Definition]:
    """A method that returns nothing keeps the data for the others, and may run only once in a process."""
    if not user.owner or _gives_something(user):
        return [user]
    return [user, *(it for it in user.module.definitions if it.owner == user.owner and _gives_something(it))]


def _gives_something(definition: Definition) -> bool:
    return any(isinstance(it, ast.Return | ast.Yield) and it.value for it in ast.walk(definition.node))


def _using(function: Function, names: Iterable[str]) -> frozenset[int]:
    wanted = set(names)
    return frozenset(
        node.lineno
        for node in statements(function)
        if any(wanted & set(mentioned(p)) for p in own_parts(node))
    )


def _twin(module: Module, definition: Definition) -> Definition | None:
    same = module.named(definition.qualified)
    if len(same) < 2:
        return next(iter(same), None)
    shape = shape_of(definition.node)
    return max(
        same,
        key=lambda it: (shape_of(it.node) == shape, it.decorators == definition.decorators),
        default=None,
    )
