"""Follow exports across the files of one tree, to what they stand for."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from pdks_core.git.objects import Tree
from pdks_verify.languages.javascript.api.bindings import Binding, BindingKind, exports_of, is_declaration
from pdks_verify.languages.javascript.differential.modules import Modules
from pdks_verify.static.lookup import text_in

_LONGEST_CHAIN = 40
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts", "/index.d.ts")


@dataclass(frozen=True)
class Meaning:
    """What a name stands for, with the links that lead there."""

    chain: tuple[Binding, ...]

    @property
    def definition(self) -> Binding:
        """The end of the chain. It is still a link where that leads out of the tree."""
        return self.chain[-1]

    @property
    def is_type(self) -> bool:
        return any(it.is_type for it in self.chain)

    @property
    def is_private(self) -> bool:
        return any(it.is_private for it in self.chain)


@dataclass(frozen=True)
class Members:
    """The members of a module, a class or an object, and whether they are all known."""

    by_name: dict[str, Binding]
    is_whole: bool


class ScriptSurface:
    """Reads a file only when a name leads to it."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.modules = tree, Modules(tree)
        self.file_for = cache(self._file_for)
        self.files_read: set[str] = set()
        self._members: dict[Binding, Members] = {}
        self._meanings: dict[Binding, Meaning | None] = {}

    def _file_for(self, importer: str, source: str) -> str | None:
        script = self.modules.resolve(importer, source)
        if not source.startswith(".") or (script and not is_declaration(importer)):
            return script
        path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), source))
        stem = re.sub(r"(\.d)?\.[cm]?[jt]s$", "", path)
        return next((it for ending in _DECLARATIONS if (it := stem + ending) in self.tree), script)

    def exports(self, path: str) -> Binding:
        self.files_read.add(path)
        return exports_of(path, text_in(self.tree, path))

    def at(self, path: str, access: Iterable[str] = ()) -> Meaning | None:
        """Return what these names lead to, one after the other, from the file's exports."""
        found = self.meaning(self.exports(path))
        for name in access:
            found = found and self.member(found, name)
        return found

    def member(self, owner: Meaning, name: str, depth: int = 0) -> Meaning | None:
        """Return None if the owner has no such member that we can see."""
        if binding := self.members(owner, depth).by_name.get(name):
            return self.meaning(binding, depth)
        return owner if name == "default" and self.is_common(owner) else None

    def is_common(self, found: Meaning) -> bool:
        """Return whether this is the `module.exports` of a file, which is also its default export."""
        files = (it for it in found.chain if it is self.exports(it.path))
        return found.definition.kind is not BindingKind.MODULE and next(files, None) is not None

    def meaning(self, binding: Binding, depth: int = 0) -> Meaning | None:
        """Return None if the binding leads to a name that is surely not there."""
        if binding not in self._meanings:
            # Links may form a ring.
            self._meanings[binding] = Meaning((binding,))
            if binding.target is not None and depth < _LONGEST_CHAIN:
                self._meanings[binding] = self._follow(binding, binding.target, depth + 1)
        return self._meanings[binding]

    def _follow(self, link: Binding, target: Binding | str, depth: int) -> Meaning | None:
        if isinstance(target, str):
            file = self.file_for(link.path, target)
            if file is None:
                return Meaning((link,))
            target = self.exports(file)
        owner = self.meaning(target, depth)
        found = self.member(owner, link.key, depth) if owner and link.key else owner
        if found:
            return Meaning((link, *found.chain))
        return Meaning((link,)) if owner and not self.members(owner, depth).is_whole else None

    def members(self, owner: Meaning, depth: int = 0) -> Members:
        """Return the members, with those that it takes from others and those that a link was given."""
        first = owner.chain[0]
        if first not in self._members:
            self._members[first] = Members({}, is_whole=False)
            self._members[first] = self._gather(owner, depth + 1)
        return self._members[first]

    def _gather(self, owner: Meaning, depth: int) -> Members:
        by_name: dict[str, Binding] = {}
        is_whole = owner.definition.kind not in (BindingKind.UNKNOWN, BindingKind.DATA)
        for binding in reversed(owner.chain):
            for parent in binding.parents:
                found = self.meaning(parent, depth) if depth < _LONGEST_CHAIN else None
                taken = self.members(found, depth) if found else Members({}, is_whole=False)
                is_whole &= taken.is_whole
                by_name |= {
                    name: replace(parent, target=it) if parent.is_type else it
                    for name, it in taken.by_name.items()
                    if name != "default" or binding.kind is not BindingKind.MODULE
                }
            by_name |= binding.members
        return Members(by_name, is_whole)
