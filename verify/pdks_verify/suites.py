"""Name the suite that a file belongs to: the tests of its language in the nearest package that has any."""

import posixpath
from functools import cache

from pdks_core.git.objects import Tree
from pdks_verify.file_kinds import is_test_module, language_of

_MANIFESTS = {
    "Python": ("pyproject.toml", "setup.py", "setup.cfg", "manage.py"),
    "JavaScript": ("package.json",),
    "Go": ("go.mod",),
    "Rust": ("Cargo.toml",),
}
_SHARED_SUITES = {"TypeScript": "JavaScript", "Kotlin": "Java", "C++": "C"}
_SHOWN_AS = {"JavaScript": "Node"}
_NOT_OURS = frozenset({"node_modules", "vendor", "third_party", "testdata", "fixtures", "__fixtures__"})


class Suites:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._package_of = cache(self._find_package)
        tests = (
            path for path in tree.entries if is_test_module(path) and _NOT_OURS.isdisjoint(path.split("/"))
        )
        self._existing = {self._home_of(path) for path in tests}

    def of(self, path: str) -> str | None:
        """Return a name such as `the Go tests in api`, or None if no tests are meant for this file."""
        language, folder = self._home_of(path)
        while folder and (language, folder) not in self._existing:
            folder = self._package_of(language, posixpath.dirname(folder))
        if not language or (language, folder) not in self._existing:
            return None
        return f"the {_SHOWN_AS.get(language, language)} tests" + (f" in {folder}" if folder else "")

    def _home_of(self, path: str) -> tuple[str, str]:
        language = language_of(path) or ""
        language = _SHARED_SUITES.get(language, language)
        return language, self._package_of(language, posixpath.dirname(path))

    def _find_package(self, language: str, folder: str) -> str:
        manifests = (posixpath.join(folder, name) for name in _MANIFESTS.get(language, ()))
        if not folder or any(manifest in self._tree for manifest in manifests):
            return folder
        return self._package_of(language, posixpath.dirname(folder))
