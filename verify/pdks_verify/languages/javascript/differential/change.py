"""What a change alters in one package, and which of the project's files bear on it."""

import math
import posixpath
import re
from collections import Counter
from functools import cached_property

from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_code, is_prose, is_test, is_test_module, shared_folders
from pdks_verify.languages.javascript.differential.changed_functions import ChangedFunction, changed_functions
from pdks_verify.languages.javascript.differential.modules import Modules
from pdks_verify.languages.javascript.differential.shared_imports import SharedImports
from pdks_verify.languages.javascript.differential.syntax import NAME
from pdks_verify.languages.javascript.differential.twins import Twins
from pdks_verify.languages.javascript.packages import SUFFIXES, files_with_tests
from pdks_verify.runners.projects import contains

_MOST_TESTS = 30
_MOST_FILES = 40
_PRIVATE = re.compile(r"\b(?:private|protected)\s+(?:readonly\s+)?([\w$]+)")
_FIELD = re.compile(r"\.([A-Za-z$][\w$]*)|([A-Za-z$][\w$]*):")


class ScriptChange:
    """The change to the package that has most of it. One search loads code in one package's way."""

    def __init__(self, snapshot: Snapshot, *, with_moves: bool = False) -> None:
        """Read the change. With `with_moves`, a function counts as changed even if it only moved."""
        self.snapshot, self._with_moves, self._twins = snapshot, with_moves, Twins(snapshot)
        edits = (it for it in snapshot.changes if it.new_path and it.hunks)
        self._edits = sorted(
            (it for it in edits if it.path.endswith(SUFFIXES) and is_code(it.path)),
            key=lambda it: (not self._twins.has_any(it.path), -it.size),
        )

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.snapshot.head)

    @cached_property
    def base_modules(self) -> Modules:
        return Modules(self.snapshot.base)

    @cached_property
    def shared_imports(self) -> SharedImports:
        return SharedImports(self.base_modules, self.modules, self.sources, self.source_for)

    @cached_property
    def folder(self) -> str:
        sizes = Counter[str]()
        for edit in (it for it in self._edits if self._twins.has_any(it.path)):
            sizes[self.modules.package_of(edit.path)] += edit.size
        return max(sizes, key=lambda it: sizes[it], default="")

    @cached_property
    def functions(self) -> list[ChangedFunction]:
        if not any(self._twins.has_any(it.path) for it in self._edits):
            return []
        edits = self._edits[:_MOST_FILES]
        paths = {it.path for it in edits}
        users = [it for it in self.sources if not paths.isdisjoint(self.modules.imports_of(it).values())]
        return changed_functions(self._twins, edits, users, with_moves=self._with_moves)

    @property
    def unread(self) -> list[str]:
        return [it.path for it in self._edits[_MOST_FILES:] if self._twins.has_any(it.path)]

    @cached_property
    def sources(self) -> list[str]:
        """Return the package's own code and declarations, the nearest to the change first."""
        paths = (it for it in self._files if is_code(it) or re.search(r"\.d\.[cm]?ts$", it))
        first = self._edits[0].path
        return sorted(paths, key=lambda it: (not self.snapshot.change_at(it), -shared_folders(it, first)))

    @cached_property
    def old_sources(self) -> list[str]:
        """Return the files of base that held the changed functions, those they import, and the edited."""
        homes = [it.old.path for it in self.functions if it.old]
        imported = [file for it in homes for file in self.base_modules.imports_of(it).values()]
        edited = [self.snapshot.base_path(it) for it in self.sources if self.snapshot.change_at(it)]
        return list(dict.fromkeys([*homes, *imported, *edited]))

    @cached_property
    def names(self) -> set[str]:
        """Return the last names of the changed functions, and their classes'."""
        return {name for it in self.functions for name in NAME.findall(it.symbol.symbol)} - {
            "default",
            "constructor",
        }

    @cached_property
    def tests(self) -> list[str]:
        """Return the test files and helpers that lead to the change, the most promising first."""
        changed = {it.new.path for it in self.functions}
        has_tests = any(map(is_test_module, self._files))
        distances = self.modules.distances(changed, self._files if has_tests else self._files_in(""))
        by_stem = {_stem(it): far for it, far in reversed(distances.items()) if not is_test(it)}

        def remoteness(path: str) -> tuple[int, float, int, str]:
            words = set(NAME.findall(self.snapshot.head.text(path) or ""))
            # Where every test imports the package's entry, only its name tells what it is about.
            subject = by_stem.get(_stem(path), math.inf)
            signs = (self.snapshot.change_at(path), subject == 0, words & self.names)
            return -sum(map(bool, signs)), subject, distances[path], path

        tests = (it for it in distances if is_test(it) and not re.search(r"[.-](d|bench)\.\w+$", it))
        return sorted(tests, key=remoteness)[:_MOST_TESTS]

    @cached_property
    def model(self) -> str:
        """Return the test that proofs follow, or a name for one if the package has none."""
        head = self.snapshot.head
        own = (it for it in files_with_tests(head) if contains(self.folder, it))
        tests = (it for it in (*self.tests, *own) if is_test_module(it))
        defining = (it for it in tests if re.search(r"\b(it|test)(\.\w+)*\s*\(", head.text(it) or ""))
        suffix = posixpath.splitext(self._edits[0].path)[1]
        return next(defining, posixpath.join(self.folder, f"test/a.test{suffix}"))

    def source_for(self, path: str) -> str:
        """Return how a script imports the file: with the suffix, if any, that the model's imports have."""
        stem, suffix = posixpath.splitext(path)
        known = [
            posixpath.splitext(it)[1] for it in self.modules.imports_of(self.model) if it.startswith(".")
        ]
        has_suffixes = suffix in known or ".js" in known
        if stem.endswith("/index") and path not in self.snapshot.base and not has_suffixes:
            # Base may have a file where head has this folder.
            return f"./{posixpath.dirname(path)}"
        if "js" in suffix or suffix in known:
            return f"./{path}"
        return f"./{stem}{suffix.replace('t', 'j') if '.js' in known else ''}"

    @cached_property
    def public_fields(self) -> list[str]:
        """Return the property names that tests or documents use, and that no class calls private."""
        head = self.snapshot.head
        readme = [it for it in head.entries if is_prose(it) and posixpath.dirname(it) in ("", self.folder)]
        named = {
            "".join(it) for path in (*self.tests, *readme) for it in _FIELD.findall(head.text(path) or "")
        }
        return sorted(named.difference(*(_PRIVATE.findall(head.text(it) or "") for it in self.sources)))

    @cached_property
    def _files(self) -> list[str]:
        return self._files_in(self.folder)

    def _files_in(self, folder: str) -> list[str]:
        paths = (it for it in self.snapshot.head.entries if it.endswith(SUFFIXES))
        return [it for it in paths if contains(folder, it) and "node_modules/" not in it]


def _stem(path: str) -> str:
    """Return what a file is named for: its folder, if its own name says nothing."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in ("index", "test") else stem
