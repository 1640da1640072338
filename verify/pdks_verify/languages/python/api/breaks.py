"""Compare the public names of base and head."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from inspect import Parameter, Signature

import griffe

from pdks_core.snapshot import Snapshot
from pdks_verify.api.spots import first_edit, spot_of_removal
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.python.analysis.modules import is_private
from pdks_verify.languages.python.api.signatures import Misfit, first_misfit
from pdks_verify.languages.python.api.surface import Member, Surface, file_of

_MOST_IMPORTERS = 100
_KINDS = {
    griffe.ParameterKind.positional_only: Parameter.POSITIONAL_ONLY,
    griffe.ParameterKind.positional_or_keyword: Parameter.POSITIONAL_OR_KEYWORD,
    griffe.ParameterKind.var_positional: Parameter.VAR_POSITIONAL,
    griffe.ParameterKind.keyword_only: Parameter.KEYWORD_ONLY,
    griffe.ParameterKind.var_keyword: Parameter.VAR_KEYWORD,
}


@dataclass(frozen=True)
class BrokenCall:
    """Defaults and annotations are source text, and `self` is left out."""

    old: Signature
    new: Signature
    misfit: Misfit
    now: griffe.Function
    receiver: Signature | None = None
    """For a method that needs an instance: how base's class is called."""


@dataclass(frozen=True)
class ApiBreak:
    """A public module, name or call that worked on base and does not on head."""

    module: str
    name: str
    """`f` or `Class.method`; empty for the module itself."""
    was: griffe.Object | None
    """None for a name that came from another project."""
    is_exported: bool = False
    is_certain: bool = True
    """False where head may get the name from code that we cannot read."""
    call: BrokenCall | None = None
    """None for a removal."""
    also_at: tuple[str, ...] = ()

    @property
    def dotted(self) -> str:
        return f"{self.module}.{self.name}".rstrip(".")

    @property
    def last_name(self) -> str:
        return self.dotted.rpartition(".")[2]


class Comparison:
    """Compares the public names of the changed modules on base and head."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.old, self.new = Surface(snapshot.base), Surface(snapshot.head)
        self.changed = [name for name, path in self.old.paths.items() if snapshot.change_at(path)]
        self.compared: list[str] = []

    def unreadable(self) -> list[str]:
        sides = [
            (side, name) for side in (self.old, self.new) for name in self.compared if name in side.paths
        ]
        return sorted({side.paths[name] for side, name in sides if side.module(name) is None})

    def breaks(self, deadline: Deadline) -> list[ApiBreak]:
        """Return one break for each definition, under the best known of its names."""
        found: list[ApiBreak] = []
        for module in deadline.until(self._modules()):
            if self._is_for_importing(module):
                found += self._of_module(module)
            if self.snapshot.change_at(self.old.paths[module]):
                self.compared.append(module)
        found.sort(key=lambda each: (not each.is_exported, each.dotted.count("."), each.dotted))
        best: dict[tuple[str, bool], ApiBreak] = {}
        for each in found:
            key = (each.was.path if each.was else each.dotted, each.call is None)
            first = best.get(key)
            best[key] = replace(first, also_at=(*first.also_at, each.dotted)) if first else each
        return list(best.values())

    def _modules(self) -> list[str]:
        """Return the changed modules, and those that may pass their names on."""
        stems = re.compile("|".join(rf"\b{re.escape(name.rpartition('.')[2])}\b" for name in self.changed))
        tops = {name.partition(".")[0] for name in self.changed}
        near = [name for name in self.old.paths if name.partition(".")[0] in tops]
        near.sort(key=lambda name: (not self._is_package(name), name.count("."), name))
        importers = [
            name
            for name in near[:_MOST_IMPORTERS]
            if self._is_package(name)
            or ("__all__" in (text := self.old.tree.text(self.old.paths[name]) or "") and stems.search(text))
        ]
        return sorted({*self.changed, *importers})

    def _is_package(self, name: str) -> bool:
        return self.old.paths[name].endswith("__init__.py")

    def _is_for_importing(self, name: str) -> bool:
        path, top = self.old.paths[name], name.partition(".")[0]
        is_loose = top not in self.old.paths and not path.startswith("src/")
        return not (is_private(name) or is_loose) and all(part.isidentifier() for part in name.split("."))

    def _of_module(self, name: str) -> Iterator[ApiBreak]:
        module, exports = self.old.module(name), self.old.exports(name)
        if module is None:
            return
        public = {
            each: member
            for each, member in self.old.names(name).members.items()
            if self._is_public(name, each, member, exports)
        }
        if not self.new.has(name):
            parent = name.rpartition(".")[0]
            if (public or self._is_package(name)) and (not parent or self.new.has(parent)):
                yield ApiBreak(name, "", module, name.rpartition(".")[2] in (self.old.exports(parent) or ()))
            return
        if name in self.new.paths and self.new.module(name) is None:
            return
        now = self.new.names(name)
        for each, member in public.items():
            found = ApiBreak(
                name, each, self.old.resolve(member), exports is not None or self._is_package(name)
            )
            if each in now.members:
                yield from self._of_definition(found, self.new.resolve(now.members[each]))
            elif not self.new.has(found.dotted) and not self.old.has(found.dotted):
                yield replace(found, is_certain=now.is_whole)

    def _is_public(self, module: str, name: str, member: Member, exports: set[str] | None) -> bool:
        if name.startswith("_") or exports is not None:
            return name in (exports or ()) and not name.startswith("_")
        if isinstance(member, griffe.Alias):
            return self._is_package(module) and self.old.resolve(member) is not None
        return True

    def _of_definition(self, found: ApiBreak, now: griffe.Object | None) -> Iterator[ApiBreak]:
        was = found.was
        if isinstance(was, griffe.Function) and isinstance(now, griffe.Function):
            yield from _of_function(found, was, now)
        if not (isinstance(was, griffe.Class) and isinstance(now, griffe.Class)):
            return
        before, after = self.old.members(was), self.new.members(now)
        start = before.members.get("__init__")
        receiver = (_signature(start) if isinstance(start, griffe.Function) else None) or Signature()
        for name, old in before.members.items():
            new = after.members.get(name)
            if isinstance(old, griffe.Alias) or (name.startswith("_") and name != "__init__"):
                continue
            member = replace(found, name=found.name if old is start else f"{found.name}.{name}", was=old)
            if isinstance(old, griffe.Function) and isinstance(new, griffe.Function):
                yield from _of_function(
                    member, old, new, receiver if _is_plain(old) and old is not start else None
                )
            elif (
                new is None and old is not start and _is_on_class(old) and "__getattr__" not in after.members
            ):
                yield replace(member, is_certain=after.is_whole)


def _of_function(
    found: ApiBreak, was: griffe.Function, now: griffe.Function, receiver: Signature | None = None
) -> Iterator[ApiBreak]:
    old, new = _signature(was), _signature(now)
    if old is not None and new is not None and (misfit := first_misfit(old, new)):
        yield replace(found, call=BrokenCall(old, new, misfit, now, receiver))


def _is_plain(method: griffe.Function) -> bool:
    return method.labels.isdisjoint({"staticmethod", "classmethod"})


def _is_on_class(member: griffe.Object) -> bool:
    """Return whether the attribute can be read from the class itself.

    An attribute that only instances have cannot be asked for without making one.
    """
    return not member.is_attribute or not member.labels.isdisjoint({"class-attribute", "property"})


def _signature(function: griffe.Function) -> Signature | None:
    parameters = []
    try:
        for each in function.parameters:
            kind = _KINDS[each.kind or griffe.ParameterKind.positional_or_keyword]
            is_variadic = kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
            default = Parameter.empty if each.default is None or is_variadic else str(each.default)
            parameters.append(Parameter(each.name, kind, default=default, annotation=str(each.annotation)))
        is_bound = isinstance(function.parent, griffe.Class) and "staticmethod" not in function.labels
        has_self = is_bound and parameters and parameters[0].kind is not Parameter.VAR_POSITIONAL
        return Signature(parameters[1:] if has_self else parameters)
    except ValueError:
        return None


def spot_of(snapshot: Snapshot, found: ApiBreak, module_path: str) -> tuple[str, int]:
    """Return the place of the edit behind a break, in head's numbering."""
    if found.call and snapshot.change_at(path := file_of(found.call.now)):
        now = found.call.now
        return path, now.lineno or (now.parent and now.parent.lineno) or 1
    home = file_of(found.was) if found.was else module_path
    paths, line = (home, module_path), found.was.lineno if found.was else None
    spot = spot_of_removal(snapshot, found.last_name, paths, line)
    return spot or (found.name and first_edit(snapshot, paths)) or (module_path, 1)
