"""Make the command that runs scripts on one side."""

import json
import posixpath
import re
from collections.abc import Sequence

from pdks_verify.differential.script import Side, Spot
from pdks_verify.file_kinds import is_test
from pdks_verify.languages.javascript.differential.change import ScriptChange
from pdks_verify.languages.javascript.differential.imported_names import from_root
from pdks_verify.languages.javascript.differential.source_functions import SourceFunction, with_marks
from pdks_verify.languages.javascript.launches import launch_for
from pdks_verify.languages.javascript.packages import settings_of
from pdks_verify.languages.javascript.snippets import command_for_snippet
from pdks_verify.runners.runner import Invocation
from pdks_verify.sandbox.shell import quote

# The loader that runs this snippet also serves its `import` and `require`.
_SNIPPET = "export {};\npdksServe({ import: (name) => import(name), require: (name) => require(name) });\n"
_SET_UP_SETTING = re.compile(r"""\b(?:setupFiles\w*|require)["']?\s*:\s*(\[[^]]*\]|\S+)""")
_SET_UP_OPTION = re.compile(r"(?:--require|--file|-r)[ =](\S+)")
_REGISTERS = re.compile(r"[/-]register\b|\bts-node\b")


def worker_for(change: ScriptChange, side: Side, seed: int, checks: Sequence[str]) -> Invocation:
    tree = getattr(change.snapshot, side)
    by_file: dict[str, list[SourceFunction]] = {}
    for function in filter(None, (it.new if side == "head" else it.old for it in change.functions)):
        by_file.setdefault(function.path, []).append(function)
    spots: list[Spot] = []
    # Modules that import each other may work only if they are entered where the tests enter them.
    entries = [it for it in change.modules.imports_of(change.model).values() if not is_test(it)]
    first = {f"./{it}": it for it in (*_set_up_files(change, checks), *entries[:1])}
    plan = {
        "files": {path: with_marks(tree.text(path) or "", it, spots) for path, it in by_file.items()},
        "spots": spots,
        "modules": _on_side(change, side, {**_imports_of_scripts(change), **first}),
        "aliases": _on_side(change, side, _aliases(change, "head")) | _aliases(change, side),
        "first": list(first),
        "fields": dict.fromkeys(change.public_fields, 1),
    }
    loader = command_for_snippet(change.model, change.snapshot.head, checks)
    inputs = {"plan.json": json.dumps(plan), "snippet": _SNIPPET, "snippet-path": change.model}
    return Invocation(f'node "$PDKS_TOOLS/pdks_search.cjs" {quote(loader)}', {"PDKS_SEED": str(seed)}, inputs)


def _imports_of_scripts(change: ScriptChange) -> dict[str, str]:
    """Return the file that each import of a script stands for."""
    found = {
        from_root(test, source): file
        for test in change.tests
        for source, file in change.modules.imports_of(test).items()
    }
    found |= change.shared_imports.files
    return found | {change.source_for(it.new.path): it.new.path for it in change.functions}


def _aliases(change: ScriptChange, side: Side) -> dict[str, str]:
    """Return the project's own files that the changed code and its tests import by no relative path."""
    modules = change.modules if side == "head" else change.base_modules
    functions = filter(None, (it.new if side == "head" else it.old for it in change.functions))
    found, files = dict[str, str](), [*change.tests, *(it.path for it in functions)]
    known = set(files)
    for path in files:
        imports = modules.imports_of(path)
        found |= {source: file for source, file in imports.items() if not source.startswith(".")}
        files += set(imports.values()) - known
        known.update(imports.values())
    return dict(sorted(found.items()))


def _set_up_files(change: ScriptChange, checks: Sequence[str]) -> list[str]:
    """Return the project's files that its runner loads before each test file."""
    head = change.snapshot.head
    setup = launch_for(change.model, head, checks).setup
    options = " ".join(setup.options)
    lists = _SET_UP_SETTING.findall(f"{settings_of(setup.framework, setup.folder, head)} {options}")
    names = [
        *re.findall(r"[\w.@/-]+", " ".join(lists).replace("<rootDir>", ".")),
        *_SET_UP_OPTION.findall(options),
    ]
    importer = posixpath.join(setup.folder, "package.json")
    files = (change.modules.resolve(importer, f"./{it}") for it in names)
    # A file that registers a compiler would only compete with the loader's.
    return [it for it in dict.fromkeys(files) if it and not _REGISTERS.search(head.text(it) or "")]


def _on_side(change: ScriptChange, side: Side, files: dict[str, str]) -> dict[str, str]:
    return files if side == "head" else {name: _on_base(change, name, it) for name, it in files.items()}


def _on_base(change: ScriptChange, source: str, file: str) -> str:
    """Return the file that an import means on base, or else the one that was renamed to head's."""
    if file in change.snapshot.base:
        return file
    importer = "" if source.startswith(".") else change.model
    return change.base_modules.resolve(importer, source) or change.snapshot.base_path(file)
