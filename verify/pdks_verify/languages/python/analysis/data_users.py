"""Find the functions whose own text is as it was, but that use a changed constant or import."""

import ast
from collections.abc import Iterable, Iterator

from pdks_core.snapshot import Snapshot
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.python.analysis.modules import (
    Definition,
    Function,
    Module,
    extent,
    mentioned,
)
from pdks_verify.languages.python.analysis.shapes import (
    data_of,
    heading,
    own_parts,
    rebound,
    statements,
)
from pdks_verify.languages.python.analysis.target import Target, sides_of, twin_in

Places = dict[str, tuple[str, int]]
"""By name, the file and line of its change."""


def changed_data(snapshot: Snapshot, paths: list[str]) -> Places:
    data: Places = {}
    for path in paths:
        old, new = sides_of(snapshot, path)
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
                    data[name] = (path, _first_edit(snapshot, path, edited))
                elif used := data.keys() & {it for node in nodes for it in mentioned(node)} - {name}:
                    data.setdefault(name, data[min(used)])
    return data


def users_of(snapshot: Snapshot, module: Module, data: Places, deadline: Deadline) -> Iterator[Target]:
    old, _ = sides_of(snapshot, module.path)
    moved = rebound(old, module) if snapshot.change_at(module.path) else {}
    causes = {name: (module.path, line) for name, line in moved.items()} | data
    for definition in deadline.until(module.definitions) if causes else ():
        used = causes.keys() & definition.mentions
        for user in _with_those_it_sets_up(definition) if used else ():
            if twin := twin_in(old, user):
                now, then = (_using(each.node, used) for each in (user, twin))
                place = (module.path, user.qualified, min(now, default=user.node.lineno))
                yield Target(*place, user.lines, now, twin.lines, then, cause=causes[min(used)])


def _first_edit(snapshot: Snapshot, path: str, node: ast.stmt) -> int:
    change = snapshot.change_at(path)
    starts = (hunk.new_start for hunk in (change.hunks if change else ()))
    return next((line for line in starts if line in extent(node)), node.lineno)


def _with_those_it_sets_up(user: Definition) -> list[Definition]:
    """Return the definition with the methods that it keeps data for.

    A method that returns nothing keeps the data for the others, and may run only once in a process.
    """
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
