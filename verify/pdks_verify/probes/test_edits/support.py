"""Gather the code that runs on behalf of one test: its fixtures, helpers and hooks."""

import posixpath
import re
from functools import lru_cache

from pdks_core.git.objects import Tree
from pdks_verify.file_kinds import is_harness
from pdks_verify.runners.report import RecordedTest
from pdks_verify.syntax.outline import Outline, Symbol, names_in, outline_in
from pdks_verify.trial.locate_failure import find_test

_RUNS_UNASKED = re.compile(r"(?i:set_?up)\w*|pytest_\w+|TestMain|init")


def support_code(tree: Tree, test: RecordedTest) -> str:
    """Return the test's file and the harness files above it, without the functions that it does not use."""
    own = outline_in(tree, test.file)
    return _support_code(tree, own, find_test(own, test))


@lru_cache(maxsize=16)
def _support_code(tree: Tree, own: Outline, symbol: Symbol | None) -> str:
    files = [own, *(outline_in(tree, path) for path in harness_files(tree) if _governs(path, own.path))]
    start = symbol.lines.start if symbol else 0
    unused = [(file, each) for file in files for each in file.symbols]
    names = set[str]()

    def is_used(file: Outline, each: Symbol) -> bool:
        if file is own and (start in each.lines or (symbol and each.lines.start in symbol.lines)):
            return True
        is_unasked = _RUNS_UNASKED.fullmatch(each.name) or "autouse" in file.lines[each.lines.start - 1]
        return bool(is_unasked) or each.name in names

    while used := {pair for pair in unused if is_used(*pair)}:
        unused = [pair for pair in unused if pair not in used]
        functions = (file.source(each.lines) for file, each in used if each.is_function)
        names |= names_in(" ".join(functions))
    left_out = {(file.path, line) for file, each in unused for line in each.lines}
    return "\n".join(
        line for file in files for n, line in enumerate(file.lines, 1) if (file.path, n) not in left_out
    )


@lru_cache(maxsize=4)
def harness_files(tree: Tree) -> list[str]:
    return list(filter(is_harness, tree.entries))


def _governs(harness: str, path: str) -> bool:
    return path.startswith(posixpath.join(posixpath.dirname(harness), ""))
