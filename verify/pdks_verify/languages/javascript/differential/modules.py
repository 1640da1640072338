"""Find the file that an import means, who imports a file, and what a package makes public."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache

from pdks_core.git.objects import Tree
from pdks_verify.file_kinds import is_test
from pdks_verify.languages.javascript.differential.syntax import NAME
from pdks_verify.languages.javascript.packages import SUFFIXES, manifest_in
from pdks_verify.languages.javascript.static.aliases import Aliases
from pdks_verify.languages.javascript.workspaces import packages_in
from pdks_verify.runners.layout import manifests_above

_SOURCES = re.compile(r"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']([^"'\n]+)["']""")
_LINKS = re.compile(
    r"""^(import|export)\s([^"';]*?)\bfrom\s*["']([^"']+)["']|^(.*)\brequire\(["']([^"']+)["']\)""",
    re.MULTILINE,
)
_EXPORTING = re.compile(
    r"^export\s*(?:default\s*)?\{[^}]*\}(?!\s*from)|^export (?:default |const \w+ = )[\w.]+;?$"
    r"|\bexports\b[\w.]*\s*=\s*(?:\{[^}]*\}|.*)",
    re.MULTILINE,
)
_COMMENT = re.compile(r"^\s*(//|/?\*).*", re.MULTILINE)
_BUILD_FOLDERS = re.compile(r"^((dist|lib|build|out|esm?|cjs|umd|types|browser|node)/)+")
_EVERYTHING = "*"


class Modules:
    """Knows the modules of one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._aliases = Aliases(tree)
        self._packages = {it.name: it.folder for it in packages_in(tree).by_folder.values() if it.name}
        self._public_in = cache(self._public_names)
        self.imports_of = cache(self._imports_of)

    def package_of(self, path: str) -> str:
        return next(manifests_above(path, "package.json", self.tree), "")

    def resolve(self, importer: str, source: str) -> str | None:
        """Return the source file that an import leads to, also by way of a build that the tree lacks."""
        if source.startswith("."):
            return self._source_at(posixpath.normpath(posixpath.join(posixpath.dirname(importer), source)))
        if aliased := next(filter(None, map(self._file_at, self._aliases.targets(importer, source))), None):
            return aliased
        for name, folder in self._packages.items():
            if source == name or source.startswith(f"{name}/"):
                return self._source_at(posixpath.normpath(posixpath.join(folder, f".{source[len(name) :]}")))
        # An alias that only the runner's config defines nearly always stands for the source folder.
        rest = re.fullmatch(r"(?:[@~#]|src)/(.+)", source)
        return self._file_at(posixpath.join(self.package_of(importer), "src", rest[1])) if rest else None

    def _imports_of(self, path: str) -> dict[str, str]:
        """Return the project's files that this one imports, by the names that it gives them."""
        found = {it: self.resolve(path, it) for it in _SOURCES.findall(self.tree.text(path) or "")}
        return {source: file for source, file in found.items() if file}

    def distances(self, targets: Iterable[str], among: Iterable[str]) -> dict[str, int]:
        """Return, for each file that leads to a target, through how many imports."""
        importers: dict[str, list[str]] = {}
        for path in among:
            for file in self.imports_of(path).values():
                importers.setdefault(file, []).append(path)
        found = dict.fromkeys(targets, 0)
        waiting = list(found)
        for file in waiting:
            fresh = [it for it in dict.fromkeys(importers.get(file, ())) if it not in found]
            found |= dict.fromkeys(fresh, found[file] + 1)
            waiting += fresh
        return found

    def is_public(self, path: str, name: str) -> bool:
        """Return whether users can import this. Where its entries are unclear, all is public."""
        public = self._public_in(self.package_of(path))
        if public is None:
            return True
        return path in public and (
            name in ("", "default") or not public[path].isdisjoint({name, _EVERYTHING})
        )

    def passes_on(self, path: str) -> bool:
        """Return whether the file exports anything that another defines."""
        return any(self._passed_on(path, {_EVERYTHING}))

    def behind(self, path: str, name: str) -> set[str]:
        """Return the files that may define what this one exports under the name."""
        word, waiting, found = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])"), [path], set()
        for file in waiting:
            links = [(it, names) for it, names in self._passed_on(file, {name}) if it not in waiting]
            waiting += [it for it, names in links if not names.isdisjoint({name, _EVERYTHING})]
            if word.search(_COMMENT.sub("", _LINKS.sub("", self.tree.text(file) or ""))):
                found.add(file)
        return found

    def _public_names(self, folder: str) -> dict[str, set[str]] | None:
        manifest = manifest_in(folder, self.tree)
        exports = manifest.get("exports") or [manifest.get(key) for key in ("main", "module")]
        has_subpaths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        public: dict[str, set[str]] = {}
        for entry in exports.values() if isinstance(exports, dict) and has_subpaths else [exports]:
            # `./*` only lets tools read the package's files.
            named = [it for it in _paths_in(entry) if it.endswith(SUFFIXES) or ("*" in it and it != "./*")]
            found = [file for it in named if (file := self._built_from(folder, it))]
            if named and not found:
                return None
            public |= {file: {_EVERYTHING} for file in found}
        if not public:
            return None
        waiting = list(public)
        for path in waiting:
            for file, names in self._passed_on(path, public[path]):
                if not names <= public.setdefault(file, set()):
                    public[file] |= names
                    waiting.append(file)
        return public

    def _passed_on(self, path: str, own: set[str]) -> Iterator[tuple[str, set[str]]]:
        """Yield the modules whose exports this one exports in turn, with those names."""
        text = self.tree.text(path) or ""
        exported = {"exports", *NAME.findall(" ".join(_EXPORTING.findall(text)))}
        for verb, clause, source, left, required in _LINKS.findall(text):
            file, names = self.resolve(path, source or required), set(NAME.findall(clause or left))
            if file and (verb == "export" or names & exported - {"const", "var", "as", "type"}):
                is_whole = "*" in clause or (required and "{" not in left)
                yield file, set(own) if clause.strip() == "*" else {_EVERYTHING} if is_whole else names

    def _source_at(self, target: str) -> str | None:
        folder = "" if target == "." else target
        if posixpath.join(folder, "package.json") in self.tree:
            manifest = manifest_in(folder, self.tree)
            named = [*_paths_in([manifest.get(key) for key in ("main", "module", "exports")]), "index"]
            return next(filter(None, (self._built_from(folder, it) for it in named)), None)
        package = self.package_of(target)
        return self._built_from(package, posixpath.relpath(target, package or "."))

    def _built_from(self, folder: str, output: str) -> str | None:
        output = posixpath.normpath(output)
        directory, _, name = _BUILD_FOLDERS.sub("", output).rpartition("/")
        stem = posixpath.join(directory, name.partition(".")[0])
        guesses = [] if is_test(posixpath.join(folder, output)) else [f"src/{stem}", f"source/{stem}", stem]
        if stem == str(manifest_in(folder, self.tree).get("name")).rpartition("/")[2]:
            guesses.append("src/index")
        found = (self._file_at(posixpath.join(folder, it)) for it in (output, *guesses))
        return next(filter(None, found), None)

    def _file_at(self, target: str) -> str | None:
        stem = re.sub(r"(\.d)?\.[cm]?[jt]sx?$", "", target)
        names = (target, *(it + suffix for it in (stem, f"{target}/index") for suffix in SUFFIXES))
        return next((it for it in names if it in self.tree and not re.search(r"\.d\.[cm]?ts$", it)), None)


def _paths_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _paths_in([part for key, part in value.items() if key != "types"])
    elif isinstance(value, list):
        for part in value:
            yield from _paths_in(part)
