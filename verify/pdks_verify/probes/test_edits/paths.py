"""Tell which changed files belong to the tests, and combine one tree's tests with another's code."""

import posixpath
import re
from collections.abc import Iterable

from pdks_core.git.objects import FILE, Tree
from pdks_core.git.repository import fields
from pdks_core.languages import grammar_of
from pdks_core.snapshot import Snapshot
from pdks_verify.environment.programs import program_words, scripts_run_by
from pdks_verify.execution.executor import Suite
from pdks_verify.file_kinds import (
    is_compiled_source,
    is_generated,
    is_manifest,
    is_prose,
    is_test,
    is_tooling,
    language_of,
)
from pdks_verify.syntax.comparisons import STRING

_SNAPSHOT = re.compile(r"\.(snap|ambr|golden|approved\.\w+)$")
_MAINTENANCE = re.compile(r"(^|/)(scripts|tools|hack)/")
_HANDLES_PATHS = re.compile(r"/|(?i:path|dir|join|open|file|glob|resolve)")


def paths_of_tests(snapshot: Snapshot, suite: Suite) -> tuple[str, ...]:
    """List the changed paths that hold tests or their data, or decide which tests run."""
    runner, command = suite.runner, suite.command
    scripts = scripts_run_by(command) + (["Makefile"] if "make" in program_words(command) else [])
    golden = golden_files(snapshot)

    def decides_tests(path: str) -> bool:
        if is_test(path) or path in golden or (path in scripts and path in snapshot.base):
            return True
        before, after = snapshot.base.text(path), snapshot.head.text(path)
        if after is None:
            return False
        if runner.test_settings(path, before or "") != runner.test_settings(path, after):
            return True
        return before is not None and runner.with_base_tests(path, before, after) is not None

    return tuple(path for change in snapshot.changes for path in change.paths if decides_tests(path))


def with_tests_from(tests: Tree, code: Tree, paths: Iterable[str], suite: Suite) -> Tree:
    """Return `code` with these paths as `tests` has them; of a source file with tests, only the tests."""
    entries = {}
    for path in paths:
        if is_test(path) or not grammar_of(path):
            entries[path] = tests.entries.get(path)
        elif merged := suite.runner.with_base_tests(path, tests.text(path) or "", code.text(path) or ""):
            entries[path] = code.entry_with_text(path, merged)
    return code.with_entries(entries)


def golden_files(snapshot: Snapshot) -> set[str]:
    """Find the changed data files outside test folders that tests name and the product does not."""
    changed = [path for change in snapshot.changes for path in change.paths if _is_data(snapshot, path)]
    if not changed:
        return set()
    sources = (path for path in snapshot.head.entries if grammar_of(path) and not is_test(path))
    code_folders = {folder for path in sources if not _only_assists(path) for folder in _folders(path)}
    names = {
        path: {posixpath.basename(each) for each in (path, *_folders(path)) if each not in code_folders}
        for path in changed
    }
    wanted = set[str]().union(*names.values())
    by_tests, by_product = set[str](), set[str]()
    for tree in (snapshot.base, snapshot.head):
        for path in _files_that_mention(tree, wanted):
            # Rust keeps its tests at the end of the file that they test.
            code, _, tests = (tree.text(path) or "").partition("#[cfg(test)]")
            by_tests |= _path_parts(code + tests if is_test(path) else tests)
            if not is_test(path) and not _only_assists(path):
                by_product |= _path_parts(code)
    return {
        path
        for path in changed
        if _SNAPSHOT.search(path) or (names[path] & by_tests and not names[path] & by_product)
    }


def _is_data(snapshot: Snapshot, path: str) -> bool:
    entry = snapshot.base.entries.get(path) or snapshot.head.entries[path]
    is_source = language_of(path) not in (None, "SQL") or grammar_of(path) or is_compiled_source(path)
    is_document = is_prose(path) and ("/" not in path or is_tooling(path))
    is_setting = is_manifest(path) or is_generated(path) or path.startswith(".") or path.endswith("Makefile")
    return entry.mode == FILE and not (is_test(path) or is_source or is_document or is_setting)


def _only_assists(path: str) -> bool:
    """Return whether the file is tooling or a maintenance script.

    A script that regenerates a golden file does not make it part of the product.
    """
    return is_tooling(path) or _MAINTENANCE.search(path) is not None


def _folders(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def _files_that_mention(tree: Tree, names: set[str]) -> list[str]:
    patterns = "\n".join(names).encode(errors="surrogateescape")
    found = tree.store.git("grep", "-lzIF", "-f", "-", tree.id, stdin=patterns, allow=(0, 1))
    paths = (record.partition(":")[2] for record in fields(found))
    return list(filter(language_of, paths))


def _path_parts(code: str) -> set[str]:
    """Collect the file and folder names in the code's strings."""
    parts = set[str]()
    for line in code.splitlines():
        strings = [string[1:-1] for string in re.findall(STRING, line)]
        strings += line.partition("//go:embed")[2].split()
        is_about_paths = _HANDLES_PATHS.search(line)
        parts.update(
            part for string in strings for part in string.split("/") if is_about_paths or "." in part
        )
    return parts
