"""Follow the functions, classes and constants that a change moves from one module to another."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from pdks_core.snapshot import Snapshot
from pdks_verify.differential.removals import files_by_removed_word
from pdks_verify.languages.python.analysis.modules import (
    Module,
    extent,
    is_library,
    module_in,
    parse,
)
from pdks_verify.languages.python.analysis.target import sides_of


class Moves:
    """Tells where base had each top-level name of head."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def origin(self, path: str, symbol: str) -> Module:
        """Return the module of base that defined the symbol or its class. For a new one, the file's own."""
        (old, new), name = sides_of(self.snapshot, path), symbol.partition(".")[0]
        if not self.snapshot.change_at(path) or not old.is_readable or _defines(old, name):
            return old
        left = list(self._left_by(name))
        return min(left, key=lambda it: len(_lines_of(it, name) ^ _lines_of(new, name)), default=old)

    @cached_property
    def former_names(self) -> dict[str, str]:
        """Return, by its dotted name on head, the one that each moved thing had.

        A variable that functions assign anew is left out, as an import of it is a mere copy.
        """
        variables = {
            f"{new.name}.{name}"
            for new in {new for _, new, _ in self._all}
            for node in ast.walk(new.node)
            if isinstance(node, ast.Global)
            for name in node.names
        }
        names = {f"{new.name}.{name}": f"{old.name}.{name}" for old, new, name in self._all}
        return {now: was for now, was in names.items() if now not in variables}

    def for_both_sides(self, steps: Iterable[str]) -> Iterator[str]:
        """Yield a script's steps with each moved thing under a name that base has too."""
        shared = self._shared_homes
        for step in steps:
            if not shared:
                yield step
            elif step.startswith(("from ", "import ")):
                yield from self._imports_for(step)
            else:
                yield re.sub(r"(?<![\w.'\"])\w+(\.\w+)+", lambda it: self._shared_name(it[0]), step)

    def _shared_name(self, dotted: str) -> str:
        starts = (it for it in self._shared_homes if f"{dotted}.".startswith(f"{it}."))
        start = next(starts, None)
        return self._shared_homes[start] + dotted[start.rindex(".") :] if start else dotted

    def _imports_for(self, step: str) -> list[str]:
        shared = self._shared_homes
        match getattr(parse(step), "body", None):
            case [ast.ImportFrom(module=str(module), names=names, level=0)]:
                homes = [shared.get(f"{module}.{it.name}", module) for it in names]
                if set(homes) != {module}:
                    return [f"from {a} import {ast.unparse(b)}" for a, b in zip(homes, names, strict=True)]
            case [ast.Import(names=[ast.alias(name=module, asname=None)])]:
                # A script that still needs the module gets this import back when it is tidied.
                if any(it.rpartition(".")[0] == module for it in shared):
                    return [f"import {module.partition('.')[0]}"]
        return [step]

    @cached_property
    def _shared_homes(self) -> dict[str, str]:
        """Return, by dotted name on head, a module that offers the moved thing on both sides."""
        found = {f"{new.name}.{name}": self._shared_home(old, name) for old, new, name in self._all}
        return {dotted: home for dotted, home in found.items() if home}

    def _shared_home(self, old: Module, name: str) -> str:
        folder = old.path.removesuffix(".py").removesuffix("/__init__")
        while folder:
            sides = [
                module_in(tree, path)
                for tree in (self.snapshot.base, self.snapshot.head)
                for path in (f"{folder}.py", f"{folder}/__init__.py")
                if path in tree
            ]
            if len(sides) > 1 and all(name in it.binders or "*" in it.binders for it in sides):
                return sides[0].name
            folder = posixpath.dirname(folder)
        return ""

    @cached_property
    def _all(self) -> list[tuple[Module, Module, str]]:
        """Return each moved name after its modules on base and on head."""
        changes = (it for it in self.snapshot.changes if it.new_path and is_library(it.path))
        modules = (module_in(self.snapshot.head, it.path) for it in changes)
        found = (
            (self.origin(new.path, name), new, name)
            for new in modules
            for name in new.binders
            if _defines(new, name)
        )
        return [(old, new, name) for old, new, name in found if old.name != new.name and _defines(old, name)]

    def _left_by(self, name: str) -> Iterator[Module]:
        for old_path, new_path in self._removals.get(name, ()):
            old, new = module_in(self.snapshot.base, old_path), module_in(self.snapshot.head, new_path)
            if new.is_readable and _defines(old, name) and not _defines(new, name):
                yield old

    @cached_property
    def _removals(self) -> dict[str, list[tuple[str, str]]]:
        return files_by_removed_word(self.snapshot, is_library)


def _defines(module: Module, name: str) -> bool:
    return any(not isinstance(it, ast.Import | ast.ImportFrom) for it in module.binders.get(name, ()))


def _lines_of(module: Module, name: str) -> set[str]:
    lines = module.text.split("\n")
    spans = map(extent, module.binders.get(name, ()))
    return {line.strip() for span in spans for line in lines[span.start - 1 : span.stop - 1]}
