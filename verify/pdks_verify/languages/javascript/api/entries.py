"""Resolve a package's specifiers as Node does, to the files of a tree."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property

from pdks_verify.file_kinds import is_code
from pdks_verify.languages.javascript.api.bindings import is_declaration
from pdks_verify.languages.javascript.api.surface import ScriptSurface
from pdks_verify.languages.javascript.packages import SUFFIXES
from pdks_verify.languages.javascript.workspaces import NodePackage

CONDITIONS = ("require", "import")
_ALWAYS = ("node", "module-sync", "default")
_USUAL_SOURCES = ("src/index", "src/mod", "src/main", "source/index")
_ENDINGS = ("", ".js", ".json", "/index.js")


@dataclass(frozen=True)
class EntryTarget:
    """The file that a specifier leads to."""

    path: str
    is_in_tree: bool
    source: str | None
    """The script that it is, or that it is built from."""


class PackageEntries:
    """The ways into one package. A subpath is written as in `exports`: `.` or `./name`."""

    def __init__(self, package: NodePackage, surface: ScriptSurface) -> None:
        self.package, self._surface, self._tree = package, surface, surface.tree
        self.manifest_path = posixpath.join(package.folder, "package.json")
        exports = package.manifest.get("exports")
        has_subpaths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        self.exports: dict[str, object] | None = (
            exports if has_subpaths or exports is None else {".": exports}
        )

    def specifier(self, subpath: str) -> str:
        return self.package.name + subpath[1:]

    @cached_property
    def declared(self) -> list[str]:
        """The subpaths that package.json names one by one."""
        keys = ["."] if self.exports is None else self.exports
        return [key for key in keys if "*" not in key and not key.endswith("/")]

    @cached_property
    def matched(self) -> list[str]:
        """The subpaths that its wildcards give to the tree's files. `./*` for `./*` offers none by name."""
        patterns = {key: it for key, it in (self.exports or {}).items() if "*" in key and it != "./*"}
        return list(dict.fromkeys(found for key in patterns for found in self._fillings(key)))

    def _fillings(self, pattern: str) -> Iterator[str]:
        for path in self._own_code:
            parts = path.split("/")
            for tail in ("/".join(parts[start:]) for start in reversed(range(len(parts)))):
                stem = posixpath.splitext(tail)[0]
                subpaths = (
                    pattern.replace("*", it) for it in (stem.removesuffix("/index"), stem, tail, f"{stem}.js")
                )
                if found := next((it for it in subpaths if self._leads_to(it, path)), None):
                    yield found
                    break

    def _leads_to(self, subpath: str, path: str) -> bool:
        targets = filter(None, (self.target(subpath, it) for it in CONDITIONS))
        return any(it.source == path and it.path.endswith(SUFFIXES) for it in targets)

    @cached_property
    def deep(self) -> list[str]:
        """The subpaths of the scripts that are published as they are, apart from the main one."""
        main, listed = self.target(".", "require"), self.package.manifest.get("files")
        globs = (
            [str(it).removeprefix("./").strip("/") for it in listed] if isinstance(listed, list) else ["*"]
        )
        scripts = (it for it in self._own_code if it.endswith("js") and not (main and it == main.path))
        inside = (posixpath.relpath(it, self.package.folder or ".") for it in scripts)
        return [
            f"./{it}" for it in inside if any(fnmatch(it, glob) or fnmatch(it, f"{glob}/*") for glob in globs)
        ]

    @cached_property
    def _own_code(self) -> list[str]:
        folder, package_of = self.package.folder, self._surface.modules.package_of
        scripts = (it for it in self._tree.entries if it.startswith(folder) and it.endswith(SUFFIXES))
        return [it for it in scripts if package_of(it) == folder and is_code(it[len(folder) :].lstrip("/"))]

    @property
    def commands(self) -> dict[str, str]:
        """The file of each command in `bin`."""
        listed = self.package.manifest.get("bin")
        named = {self.package.name.rpartition("/")[2]: listed} if isinstance(listed, str) else listed
        return {name: self._path(str(it)) for name, it in named.items()} if isinstance(named, dict) else {}

    def target(self, subpath: str, condition: str) -> EntryTarget | None:
        """Return None where package.json gives no way in."""
        if self.exports is not None:
            output = _exported(self.exports, subpath, (condition, *_ALWAYS))
            return self._target(subpath, output, ("",)) if output else None
        if subpath != ".":
            return self._target(subpath, subpath, _ENDINGS if condition == "require" else ("",))
        main = self.package.manifest.get("main")
        named = self._target(".", main, _ENDINGS) if isinstance(main, str) and main else None
        return named or (
            self._target(".", "index.js", ("",)) if self._path("index.js") in self._tree else None
        )

    def declarations(self, subpath: str) -> str | None:
        """Return the declaration file of a subpath, if the tree has one."""
        manifest, script = self.package.manifest, self.target(subpath, "require")
        named = [_exported(self.exports or {}, subpath, ("types", *CONDITIONS, *_ALWAYS))]
        named += [manifest.get("types"), manifest.get("typings")] if subpath == "." else []
        paths = [self._path(it) for it in named if isinstance(it, str)]
        paths += [re.sub(r"\.([cm]?)js$", r".d.\1ts", script.path)] if script else []
        return next((it for it in paths if is_declaration(it) and it in self._tree), None)

    def _target(self, subpath: str, output: str, endings: tuple[str, ...]) -> EntryTarget:
        path = self._path(output)
        if present := next((path + it for it in endings if path + it in self._tree), None):
            return EntryTarget(present, True, present if present.endswith(SUFFIXES) else None)
        guesses = [output, *([str(self.package.manifest.get("source")), *_USUAL_SOURCES] * (subpath == "."))]
        sources = (self._surface.modules.resolve(self.manifest_path, f"./{it}") for it in guesses)
        is_script = posixpath.splitext(path)[1] in ("", *SUFFIXES)
        return EntryTarget(path, False, next(filter(None, sources), None) if is_script else None)

    def _path(self, relative: str) -> str:
        return posixpath.normpath(posixpath.join(self.package.folder, relative))


def _exported(exports: dict[str, object], subpath: str, conditions: tuple[str, ...]) -> str | None:
    if subpath in exports:
        return _chosen(exports[subpath], conditions) or None
    for pattern in sorted((it for it in exports if "*" in it), key=lambda it: (-it.index("*"), -len(it))):
        before, _, after = pattern.partition("*")
        if filling := re.fullmatch(f"{re.escape(before)}(.+){re.escape(after)}", subpath):
            return (_chosen(exports[pattern], conditions) or "").replace("*", filling[1]) or None
    return None


def _chosen(value: object, conditions: tuple[str, ...]) -> str | None:
    """Return the target under these conditions: "" if it is `null`, and None if no condition fits."""
    if isinstance(value, dict):
        fitting = (_chosen(it, conditions) for key, it in value.items() if key in conditions)
        return next((it for it in fitting if it is not None), None)
    if isinstance(value, list):
        return next(filter(None, (_chosen(it, conditions) for it in value)), None)
    return value if isinstance(value, str) else ""
