"""Compare what one entry of a package exports on base and on head."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from pdks_core.snapshot import Snapshot
from pdks_verify.languages.javascript.api.bindings import PROTOTYPE, Binding, BindingKind, is_declaration
from pdks_verify.languages.javascript.api.entries import PackageEntries
from pdks_verify.languages.javascript.api.parameters import (
    Overload,
    ParameterTypes,
    RefusedCall,
    first_refused,
)
from pdks_verify.languages.javascript.api.surface import Meaning, ScriptSurface
from pdks_verify.languages.javascript.differential.syntax import NAME
from pdks_verify.languages.javascript.static.syntax import TYPESCRIPT
from pdks_verify.static.lookup import text_in

_DEEPEST = 4
_MOST_FILES_OF_TYPES = 30
_CALLABLE = (BindingKind.FUNCTION, BindingKind.CLASS)


@dataclass(frozen=True)
class ScriptEntry:
    """A specifier, with the script that it stands for on each side."""

    entries: PackageEntries
    specifier: str
    old_file: str
    new_file: str | None
    is_common: bool
    """On base it is CommonJS, or has `export =`."""


@dataclass(frozen=True)
class NameBreak:
    """An export or a member that is gone, or a call of one that is now refused."""

    entry: ScriptEntry
    access: tuple[str, ...]
    """The names that lead to it from the entry, with `prototype` before a member of instances."""
    was: Meaning
    owners: tuple[Meaning, ...] = ()
    is_for_types: bool = False
    """Only the type checker shows it."""
    is_certain: bool = True
    is_uncallable: bool = False
    """The name is still there, and is no function."""
    call: RefusedCall | None = None
    old_overloads: tuple[Overload, ...] = ()
    new_overloads: tuple[Overload, ...] = ()
    now: Meaning | None = None

    @property
    def names(self) -> list[str]:
        return [it for it in self.access if it != PROTOTYPE]

    @property
    def dotted(self) -> str:
        return ".".join([self.entry.specifier, *self.names])

    @property
    def name(self) -> str:
        return self.access[-1] if self.access else self.entry.specifier.rpartition("/")[2]

    def call_of(self, callee: str, arguments: str) -> str:
        return f"{'new ' * (self.was.definition.kind is BindingKind.CLASS)}{callee}({arguments})"


class NameComparison:
    """Walks the exports of both sides in step."""

    def __init__(self, snapshot: Snapshot, old: ScriptSurface, new: ScriptSurface) -> None:
        self._snapshot, self._old, self._new = snapshot, old, new
        self.files_of_types = cache(_files_of_types)
        self._types = cache(lambda side, path: ParameterTypes(side.tree, self.files_of_types(side, path)))

    def breaks(self, entry: ScriptEntry) -> Iterator[NameBreak]:
        """Yield the breaks, those with the shortest names first."""
        was = self._old.at(entry.old_file)
        if was is None:
            return
        start = NameBreak(entry, (), was, is_for_types=is_declaration(entry.old_file))
        now = self._new.at(entry.new_file) if entry.new_file else None
        if now is None:
            yield start
            return
        waiting, seen = deque([(start, now)]), set[tuple[Binding, Binding]]()
        while waiting:
            found, now = waiting.popleft()
            if (found.was.definition, now.definition) in seen:
                continue
            seen.add((found.was.definition, now.definition))
            yield from self._of_calls(found, now)
            for member in self._members(found, now):
                again = self._new.member(now, member.name)
                if lost := self._as_lost(member, now, again):
                    yield lost
                elif again and len(member.access) < _DEEPEST:
                    waiting.append((member, again))

    def _members(self, owner: NameBreak, now: Meaning) -> Iterator[NameBreak]:
        was = owner.was
        has_become_unknown = now.definition.kind is BindingKind.UNKNOWN is not was.definition.kind
        is_type_of_a_value = was.is_type and not was.definition.is_type
        if owner.access and (has_become_unknown or is_type_of_a_value):
            return
        for name, binding in self._old.members(was).by_name.items():
            member = self._old.meaning(binding)
            if member and NAME.fullmatch(name) and name == name.strip("_") and not member.is_private:
                is_for_types = owner.is_for_types or member.is_type
                yield NameBreak(
                    owner.entry, (*owner.access, name), member, (*owner.owners, was), is_for_types
                )

    def _as_lost(self, found: NameBreak, owner: Meaning, now: Meaning | None) -> NameBreak | None:
        is_typed = found.was.definition.path.endswith(TYPESCRIPT)
        if found.name == PROTOTYPE or (found.was.is_type and not is_typed):
            return None
        if now is None:
            return replace(found, is_certain=self._is_surely_absent(owner, found.name))
        if now.is_private:
            return replace(found, is_for_types=True)
        is_field = owner.definition.kind is BindingKind.INSTANCE
        return found if now.is_type and not (found.is_for_types or is_field) else None

    def _is_surely_absent(self, owner: Meaning, name: str) -> bool:
        """Plain JavaScript has too many ways to set a member for us to know them all."""
        home = owner.definition
        is_closed = home.kind is BindingKind.MODULE or home.path.endswith(TYPESCRIPT)
        may_be_set = not is_closed and re.search(
            rf"""["'.]{re.escape(name)}\b""", text_in(self._new.tree, home.path)
        )
        return self._new.members(owner).is_whole and not may_be_set

    def _of_calls(self, found: NameBreak, now: Meaning) -> Iterator[NameBreak]:
        old, new = found.was.definition, now.definition
        if old.kind in _CALLABLE and new.kind in (BindingKind.OBJECT, BindingKind.DATA):
            yield replace(found, is_uncallable=True, now=now)
        if not all(it.signatures and it.path.endswith(TYPESCRIPT) for it in (old, new)):
            return
        paths = {*self.files_of_types(self._old, old.path), *self.files_of_types(self._new, new.path)}
        if (old is new and not any(map(self._snapshot.change_at, paths))) or old.kind is not new.kind:
            return
        before = tuple(map(self._types(self._old, old.path).overload, old.signatures))
        after = tuple(map(self._types(self._new, new.path).overload, new.signatures))
        if call := first_refused(before, after):
            yield replace(
                found, is_for_types=True, call=call, old_overloads=before, new_overloads=after, now=now
            )


def _files_of_types(side: ScriptSurface, path: str) -> list[str]:
    """Return the file, and those that define the types which it imports, the nearest first."""
    found = [path]
    for file in found:
        for clause, source in re.findall(
            r"""\bimport\b([^"';]*)\bfrom\s*["']([^"']+)""", text_in(side.tree, file)
        ):
            if len(found) < _MOST_FILES_OF_TYPES and (module := side.file_for(file, source)):
                meanings = filter(None, (side.at(module, [name]) for name in NAME.findall(clause)))
                homes = {it.definition.path for it in meanings if it.definition.is_type}
                found += sorted(homes - {*found})
    return found
