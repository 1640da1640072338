"""What the modules of a tree offer to those who import them. griffe reads the text, and imports nothing."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import griffe

from pdks_core.git.objects import Tree
from pdks_verify.languages.python.analysis.modules import import_name, is_library

Member = griffe.Object | griffe.Alias
_LONGEST_CHAIN = 12
_ADD_NO_MEMBERS = {"object", "ABC", "Generic", "Protocol"}

logging.getLogger("griffe").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class ModuleMembers:
    """The members of a module or a class, and whether they are all known."""

    members: dict[str, Member]
    is_whole: bool
    """False where more may come from code that we cannot read."""


class Surface:
    """griffe's loader wants a folder and reads all of it. This reads a module only when it is asked for."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        paths = sorted(filter(is_library, tree.entries), key=lambda path: path.count("/"), reverse=True)
        self.paths = {import_name(tree, path): path for path in paths}
        dots = ((name, at) for name in self.paths for at, sign in enumerate(name) if sign == ".")
        self._packages = {name[:at] for name, at in dots}
        self._names: dict[str, ModuleMembers] = {}

    def has(self, module: str) -> bool:
        return module in self.paths or module in self._packages

    def module(self, name: str) -> griffe.Module | None:
        """Return the module, or None if it is absent, a link, or text that our Python cannot parse."""
        text = self.tree.text(self.paths[name]) if name in self.paths else None
        return None if text is None else _visit(name, self.paths[name], text)

    def exports(self, name: str, depth: int = 0) -> set[str] | None:
        """Return the module's `__all__`, which may take in that of other modules."""
        module = self.module(name)
        if module is None or module.exports is None or depth > _LONGEST_CHAIN:
            return None
        found = {each for each in module.exports if isinstance(each, str)}
        for other in (each.canonical_path for each in module.exports if not isinstance(each, str)):
            found |= self.exports(other.removesuffix(".__all__"), depth + 1) or set()
        return found

    def names(self, name: str) -> ModuleMembers:
        if name not in self._names:
            # Modules may import each other's `*`.
            self._names[name] = ModuleMembers({}, is_whole=False)
            if module := self.module(name):
                self._names[name] = self._with_wildcards(module)
        return self._names[name]

    def _with_wildcards(self, module: griffe.Module) -> ModuleMembers:
        members: dict[str, Member] = {}
        is_whole = "__getattr__" not in module.members
        for name, member in module.members.items():
            if isinstance(member, griffe.Alias) and name.endswith("*"):
                source, exports = self.names(member.target_path), self.exports(member.target_path)
                wanted = {it for it in source.members if it[0] != "_"} if exports is None else exports
                members |= {
                    it: griffe.Alias(it, f"{member.target_path}.{it}", lineno=member.alias_lineno)
                    for it in sorted(wanted)
                }
                is_whole &= source.is_whole
            elif member.runtime:
                members[name] = member
        return ModuleMembers(members, is_whole)

    def resolve(self, member: Member | None, depth: int = 0) -> griffe.Object | None:
        """Return the definition behind imports and `old = new`.

        None if it is another project's, or a module.
        """
        if depth > _LONGEST_CHAIN:
            return None
        if isinstance(member, griffe.Alias):
            return self.resolve(self._at(member.target_path), depth + 1)
        if isinstance(member, griffe.Attribute) and isinstance(member.value, griffe.ExprName):
            is_global = isinstance(member.parent, griffe.Module)
            meant = self.resolve(self._at(member.value.canonical_path), depth + 1) if is_global else None
            return meant if isinstance(meant, griffe.Function | griffe.Class) else member
        return member

    def _at(self, dotted: str) -> Member | None:
        module, _, name = dotted.rpartition(".")
        return self.names(module).members.get(name)

    def members(self, owner: griffe.Class) -> ModuleMembers:
        """Return the members, with the inherited ones."""
        lineage = list(self._lineage(owner, 0))
        members = {name: it for each in reversed(lineage) if each for name, it in each.members.items()}
        return ModuleMembers(members, is_whole=None not in lineage)

    def _lineage(self, owner: griffe.Class, depth: int) -> Iterator[griffe.Class | None]:
        yield owner
        for base in owner.bases:
            path = base if isinstance(base, str) else base.canonical_path
            found = self.resolve(self._at(path) or self._at(f"{owner.module.path}.{path}"))
            if isinstance(found, griffe.Class) and found is not owner and depth < _LONGEST_CHAIN:
                yield from self._lineage(found, depth + 1)
            elif path.rpartition(".")[2] not in _ADD_NO_MEMBERS:
                yield None


def file_of(found: griffe.Object) -> str:
    return Path(str(found.filepath)).as_posix()


@lru_cache(maxsize=1024)
def _visit(name: str, path: str, text: str) -> griffe.Module | None:
    *packages, last = name.split(".")
    parent, collection = None, griffe.ModulesCollection()
    for package in packages:
        parent = griffe.Module(package, filepath=Path(package, "__init__.py"), parent=parent)
    extensions = griffe.load_extensions()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = griffe.visit(
                last, Path(path), text, extensions=extensions, parent=parent, modules_collection=collection
            )
        # This gives each dataclass its `__init__`.
        extensions.call("on_package", pkg=module, loader=None)
    except Exception:
        # Any text can come here, and griffe has no one error for what it cannot read.
        return None
    return module
