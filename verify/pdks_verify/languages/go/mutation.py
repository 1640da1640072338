"""Choose the tests for a mutant of Go: those of its package, then those of the packages that import it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from pdks_core.git.objects import Tree
from pdks_verify.languages.go.modules import module_of, name_of
from pdks_verify.mutation.plan import BatchOfTests
from pdks_verify.mutation.planner import ParsedPlanner
from pdks_verify.runners.layout import starting_folder
from pdks_verify.sandbox.shell import quote
from pdks_verify.static.lookup import files_with_words

_ALL_PACKAGES = re.compile(r"((?:cd \S+ && )?(?:\w+=\S* )*go test(?: -[\w=.,-]+)*) \./\.\.\.")


class GoPlanner(ParsedPlanner):
    """Narrows a plain `go test ./...`."""

    may_run_a_stale_build = False

    def covering(self, whole: BatchOfTests, path: str) -> Sequence[BatchOfTests]:
        command, module = _ALL_PACKAGES.fullmatch(whole.suite.command), module_of(path, self.tree)
        if command is None or module != starting_folder(whole.suite.command):
            return ()
        tested = {posixpath.dirname(test.file) for test in whole.head.passes.values() if test.file}
        package = posixpath.dirname(path)
        groups = [it & tested for it in ({package}, importers_of(package, module, self.tree))]
        if tested in groups:
            return ()
        arguments = (
            " ".join(quote(f"./{posixpath.relpath(it or '.', module or '.')}") for it in sorted(group))
            for group in filter(None, groups)
        )
        suites = (replace(whole.suite, command=f"{command[1]} {it}") for it in arguments)
        return [replace(whole, suite=suite, is_narrowed=True) for suite in suites]


def importers_of(package: str, module: str, tree: Tree) -> set[str]:
    """Return the folders of the module's other packages whose code or tests lead to this one."""
    name = name_of(module, tree)
    linked, fresh, found = {package}, {package}, set[str]()
    while fresh:
        names = [posixpath.normpath(f"{name}/{posixpath.relpath(it or '.', module or '.')}") for it in fresh]
        mentions = files_with_words(tree, [f'"{it}"' for it in names], ".go")
        files = [it for it in mentions if module_of(it, tree) == module]
        found.update(map(posixpath.dirname, files))
        fresh = {posixpath.dirname(it) for it in files if not it.endswith("_test.go")} - linked
        linked |= fresh
    return found - {package}
