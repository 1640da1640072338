"""Tell the undefined names that raise NameError from those that only look undefined."""

import configparser
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePosixPath

from tree_sitter import Node

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_verify.file_kinds import is_test
from pdks_verify.languages.python.static.syntax import BINDS_NAMES_AT_RUN_TIME, enclosing, is_guarded, root_of
from pdks_verify.static.faults import Fault
from pdks_verify.static.lookup import files_with_words, text_in
from pdks_verify.syntax.outline import names_in, outline

_FROM_A_HOST = names_in("__IPYTHON__ get_ipython display dbutils spark snakemake frozendict sentinel")
_FROM_ITS_READER = {
    "conf.py": {"tags"},
    "*_config.py": {"c", "get_config", "load_subconfig"},
    "config.py": {"c", "config"},
}
_GETTEXT = names_in("_ gettext ngettext pgettext npgettext")
_INSTALLS_GETTEXT = re.compile(r"\bgettext\b.*\.install\(|\bfrom gettext import install\b", re.DOTALL)
_POSTPONES_ANNOTATIONS = re.compile(r"^from __future__ import [^#]*?\bannotations\b", re.MULTILINE)
_LINTER_SETTINGS = ("pyproject.toml", "ruff.toml", ".ruff.toml", "setup.cfg", "tox.ini", ".flake8")


def can_raise(path: str, text: str, row: int, column: int) -> bool:
    """Return whether the undefined name at this place is ever looked up, with nothing to catch the error."""
    is_dynamic, postpones = _traits(text)
    if path.endswith(".pyi") or is_dynamic or (is_test(path) and "NameError" in text):
        return False
    # A test of tracebacks uses an undefined name to get one.
    expected = "NameError|Exception|BaseException" if is_test(path) else "NameError"
    line = outline(path, text).source(range(row, row + 1))
    point = (row - 1, len(line[: column - 1].encode(errors="replace")))
    node = root_of(text).descendant_for_point_range(point, point)
    if node is None or node.type.startswith("string") or is_guarded(node, expected):
        return False
    annotated = [parent for parent, child in enclosing(node) if child.type == "type"]
    return not (annotated and (postpones or _is_local_variable(annotated[-1])))


@lru_cache(maxsize=4)
def _traits(text: str) -> tuple[bool, bool]:
    return bool(BINDS_NAMES_AT_RUN_TIME.search(text)), bool(_POSTPONES_ANNOTATIONS.search(text))


def _is_local_variable(node: Node) -> bool:
    scopes = (parent.type for parent, _ in enclosing(node) if parent.type.endswith("_definition"))
    return node.type == "assignment" and next(scopes, "") == "function_definition"


def supplied_names(snapshot: Snapshot, faults: Sequence[Fault]) -> set[Fault]:
    """Return the faults whose name the project puts among the builtins, or has declared to its linter."""
    if not faults:
        return set()
    head, names = snapshot.head, set(_FROM_A_HOST)
    for path in files_with_words(head, ("builtins", "__builtins__", "gettext"), ".py"):
        names |= injected_builtins(text_in(head, path))
    return {
        fault
        for fault in faults
        if fault.subject in names or _is_from_its_reader(fault) or _is_declared(snapshot.base, fault)
    }


def injected_builtins(text: str) -> set[str]:
    target = r"""builtins(?:__)?(?:\.(\w+)|(?:\.__dict__|\))?\[["'](\w+)["']\])\s*(?::[^=\n]*)?=(?!=)"""
    by_call = r"""setattr\(\s*_*builtins_*\s*,\s*["'](\w+)["']"""
    names = {name for groups in re.findall(f"{target}|{by_call}", text) for name in groups if name}
    for arguments in re.findall(r"builtins\S*\.(?:update|setdefault)\(([^)]*)\)", text):
        names |= names_in(arguments)
    return names | _GETTEXT if _INSTALLS_GETTEXT.search(text) else names


def _is_from_its_reader(fault: Fault) -> bool:
    file = PurePosixPath(fault.path).name
    return any(fnmatchcase(file, glob) and fault.subject in names for glob, names in _FROM_ITS_READER.items())


def _is_declared(base: Tree, fault: Fault) -> bool:
    """Return whether the project declares the name for its linters.

    Base's settings count, as a change must not alter the rules that judge it.
    """
    path = PurePosixPath(fault.path)
    for folder in path.parents:
        for file in (str(folder / name) for name in _LINTER_SETTINGS if str(folder / name) in base):
            builtins, exempt = _declarations(base, file)
            spellings = (str(path.relative_to(folder)), path.name)
            if fault.subject in builtins or any(fnmatchcase(it, glob) for it in spellings for glob in exempt):
                return True
    return False


@lru_cache(maxsize=64)
def _declarations(tree: Tree, file: str) -> tuple[set[str], list[str]]:
    """Return the builtins that ruff or flake8 is told of, and the globs of files that may use any name."""
    builtins: set[str] = set()
    exempt: list[str] = []
    with suppress(ValueError, configparser.Error, AttributeError):
        for key, value in _linter_settings(file, text_in(tree, file)):
            if key == "builtins":
                builtins |= names_in(str(value))
            elif key.endswith("per-file-ignores"):
                rows = value.items() if isinstance(value, dict) else re.findall(r"(\S+):(.*)", str(value))
                exempt += [glob for glob, rules in rows if "F821" in str(rules)]
    return builtins, exempt


def _linter_settings(file: str, text: str) -> Iterator[tuple[str, object]]:
    if file.endswith(".toml"):
        table = tomllib.loads(text)
        ruff = table.get("tool", {}).get("ruff", {}) if file.endswith("pyproject.toml") else table
        yield from (*ruff.items(), *ruff.get("lint", {}).items())
    else:
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
        yield from parser.items("flake8") if parser.has_section("flake8") else ()
