"""Find the functions whose own text is as it was, but that use a changed constant or import."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from pdks_core.snapshot import Snapshot
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.python.analysis.modules import (
    Definition,
    Function,
    Module,
    extent,
    mentioned,
    module_in,
)
from pdks_verify.languages.python.analysis.moves import Moves
from pdks_verify.languages.python.analysis.shapes import (
    data_of,
    heading,
    own_parts,
    rebound,
    statements,
)
from pdks_verify.languages.python.analysis.target import Target, twin_in

Places = dict[str, tuple[str, int]]
"""By name, the file and line of its change."""


def changed_data(moves: Moves, paths: list[str]) -> Places:
    data: Places = {}
    snapshot, data_in = moves.snapshot, cache(data_of)
    for path in paths:
        new = module_in(snapshot.head, path)
        classes = [
            (data_of(twin), data_of(it))
            for name, it in new.classes.items()
            if (twin := moves.origin(path, name).classes.get(name))
        ]
        own = data_of(new.node)
        old = {name: nodes for name in own if (nodes := data_in(moves.origin(path, name).node).get(name))}
        for before, after in ((old, own), *classes):
            for name, nodes in after.items():
                earlier = list(map(heading, before.get(name, nodes)))
                if earlier != list(map(heading, nodes)):
                    edited = next((it for it in nodes if heading(it) not in earlier), nodes[0])
                    data[name] = (path, _first_edit(snapshot, path, edited))
                elif used := data.keys() & {it for node in nodes for it in mentioned(node)} - {name}:
                    data.setdefault(name, data[min(used)])
    return data


def users_of(
    moves: Moves, module: Module, data: Places, former: Mapping[str, str], deadline: Deadline
) -> Iterator[Target]:
    """Yield the module's functions that use the data, or a name that is rebound by more than `former`."""
    is_edited = moves.snapshot.change_at(module.path) is not None

    @cache
    def causes_since(old: Module) -> Places:
        lines = rebound(old, module, former) if is_edited else {}
        return {name: (module.path, line) for name, line in lines.items()} | data

    for definition in deadline.until(module.definitions) if is_edited or data else ():
        old = moves.origin(module.path, definition.qualified)
        causes = causes_since(old)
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
