"""Find the packages that a change touches, and compare each way into them."""

import posixpath
from collections.abc import Iterator
from functools import cached_property

from pdks_core.snapshot import Snapshot
from pdks_verify.execution.budget import Deadline
from pdks_verify.file_kinds import is_code, is_test
from pdks_verify.languages.javascript.api.bindings import is_declaration
from pdks_verify.languages.javascript.api.entries import CONDITIONS, PackageEntries
from pdks_verify.languages.javascript.api.entry_breaks import EntryBreak, entry_breaks
from pdks_verify.languages.javascript.api.name_breaks import NameBreak, NameComparison, ScriptEntry
from pdks_verify.languages.javascript.api.surface import ScriptSurface
from pdks_verify.languages.javascript.packages import SUFFIXES
from pdks_verify.languages.javascript.workspaces import NodePackage, packages_in
from pdks_verify.static.lookup import text_in
from pdks_verify.static.parsing import first_error_line

ScriptBreak = NameBreak | EntryBreak


def is_published(package: NodePackage) -> bool:
    return package.manifest.get("private") not in (True, "true")


class PackageComparison:
    """Compares the packages that are published, and the private ones that others in the tree use."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.old, self.new = ScriptSurface(snapshot.base), ScriptSurface(snapshot.head)
        self.names = NameComparison(snapshot, self.old, self.new)
        self.entries: list[ScriptEntry] = []
        self.compared: list[str] = []
        self.unreadable: list[str] = []

    @cached_property
    def changed(self) -> dict[str, list[str]]:
        """The changed scripts and manifests, by the folder of their package."""
        packages = packages_in(self.snapshot.base)
        used = {it.folder for user in packages.by_folder.values() for it in packages.used_by(user).values()}
        found: dict[str, list[str]] = {}
        for path in (it.old_path for it in self.snapshot.changes if it.old_path):
            package = packages.by_folder.get(self.old.modules.package_of(path))
            is_library = package and package.name and (is_published(package) or package.folder in used)
            if package and is_library and _may_hold_api(posixpath.relpath(path, package.folder or ".")):
                found.setdefault(package.folder, []).append(path)
        return found

    def breaks(self, deadline: Deadline) -> list[ScriptBreak]:
        best: dict[object, ScriptBreak] = {}
        for folder, paths in deadline.until(self.changed.items()):
            old = PackageEntries(packages_in(self.snapshot.base).by_folder[folder], self.old)
            new = self._on_head(old.package)
            best |= {(folder, it.dotted, it.conditions): it for it in entry_breaks(self.snapshot, old, new)}
            known: set[str] = set()
            for entry in deadline.until(self._entries(old, new) if new else ()):
                self.entries.append(entry)
                for found in self.names.breaks(entry):
                    if found.dotted not in known:
                        best.setdefault((found.was.definition, found.name, found.call is None), found)
                    known.add(found.dotted)
            if not deadline.was_missed:
                self.compared += paths
                self.unreadable += [f"{it} (it cannot be parsed)" for it in paths if self._is_unparsed(it)]
        return list(best.values())

    def _is_unparsed(self, path: str) -> bool:
        if path.endswith(SUFFIXES):
            sides = (it for it in (self.old, self.new) if path in it.files_read)
            return any(first_error_line(path, text_in(it.tree, path)) for it in sides)
        package = packages_in(self.snapshot.head).by_folder.get(posixpath.dirname(path))
        return package is not None and not package.manifest

    def _on_head(self, package: NodePackage) -> PackageEntries | None:
        """Return the package that is in its place or, where it has moved, that has its name."""
        packages = packages_in(self.snapshot.head).by_folder
        same = packages.get(package.folder)
        if same is not None and not same.manifest:
            return PackageEntries(package, self.new)
        named = (it for it in (same, *packages.values()) if it and it.name == package.name)
        found = next(named, same)
        return PackageEntries(found, self.new) if found else None

    def _entries(self, old: PackageEntries, new: PackageEntries) -> Iterator[ScriptEntry]:
        for subpath in sorted({*old.declared, *old.matched}, key=lambda it: (it.count("/"), it)):
            specifier, pairs = old.specifier(subpath), dict[tuple[str, str | None], None]()
            for condition in CONDITIONS:
                was, now = old.target(subpath, condition), new.target(subpath, condition)
                if not (was and now) or not was.path.endswith(SUFFIXES):
                    continue
                if was.source and (now.source or (subpath in old.matched and not was.is_in_tree)):
                    pairs[was.source, now.source] = None
                elif (
                    not was.is_in_tree
                    and (row := f"{specifier} (its source was not found)") not in self.unreadable
                ):
                    self.unreadable.append(row)
            if (types := old.declarations(subpath)) and (types_now := new.declarations(subpath)):
                pairs[types, types_now] = None
            for old_file, new_file in pairs:
                whole = self.old.at(old_file)
                yield ScriptEntry(
                    old, specifier, old_file, new_file, bool(whole and self.old.is_common(whole))
                )


def _may_hold_api(path: str) -> bool:
    is_script = path.endswith(SUFFIXES) and (is_code(path) or (is_declaration(path) and not is_test(path)))
    return is_script or path == "package.json"
