"""Check the Go and Rust files that no test build may compile."""

import posixpath
import re
from collections.abc import Sequence
from functools import partial

from pdks_core.git.objects import Tree
from pdks_core.text import some_of
from pdks_verify.execution.checks import project_checks
from pdks_verify.execution.executor import Executor
from pdks_verify.runners.runner import Invocation
from pdks_verify.sandbox.job import Ending
from pdks_verify.sandbox.shell import quote
from pdks_verify.static.faults import Fault, FaultKind, Inspection
from pdks_verify.static.lookup import text_in
from pdks_verify.static.parsing import first_error_line
from pdks_verify.static.sandboxed import NO_SANDBOX

# Each reads its file from stdin, and prints nothing but errors. Editions differ in their keywords.
_PARSERS = {
    "go": '"$GOROOT/bin/gofmt" -e <{file}',
    "rs": " || ".join(f"rustfmt --edition {year} <{{file}}" for year in (2021, 2015, 2024)),
}
_PARSE_ERRORS = {
    "go": re.compile(r"<standard input>:(?P<line>\d+):\d+: (?P<message>.*)"),
    "rs": re.compile(r"error(\[\w+\])?: (?P<message>.*)\n\s*--> <stdin>:(?P<line>\d+)"),
}
_GO_ERROR = re.compile(
    r"^(?P<file>\S.*?\.go):(?P<line>\d+):\d+: (?P<message>undefined: (?P<name>[\w.]+)"
    r"|(?:no required module provides|cannot find module providing) package (?P<package>[^\s;:]+)"
    r"|package (?P<unknown>\S+) is not in)",
    re.MULTILINE,
)
_SECONDS = 90


async def check_syntax(inspection: Inspection) -> list[Fault]:
    faults = await inspection.introduced(
        partial(_unparsed, inspection.executor), inspection.ending_in(".go", ".rs")
    )
    return inspection.keep_certain(faults, "Install gofmt or rustfmt.")


async def _unparsed(executor: Executor, tree: Tree, paths: Sequence[str]) -> list[Fault]:
    """tree-sitter lags behind the languages, so the toolchain's own parser has the last word."""
    suspects = [(path, line) for path in paths if (line := first_error_line(path, text_in(tree, path)))]
    if not suspects:
        return []
    inputs, script = {}, []
    for number, (path, _) in enumerate(suspects):
        inputs[f"{number:06}.source"] = text_in(tree, path)
        parse = _PARSERS[path.rpartition(".")[2]].format(file=f"{number:06}.source")
        script.append(f"({parse}) >/dev/null 2>{number:06}.errors && echo parsed >{number:06}.errors")
    inputs["parse.sh"] = "\n".join(script)
    invocation = Invocation('cd "$PDKS_RESULTS" && sh parse.sh', inputs=inputs)
    _, outputs = await executor.collect(invocation, tree.store.tree_of(None), "*.errors", _SECONDS)
    faults = []
    for number, (path, line) in enumerate(suspects):
        output = outputs[number] if number < len(outputs) else ""
        if error := _PARSE_ERRORS[path.rpartition(".")[2]].search(output):
            faults.append(Fault(FaultKind.SYNTAX, path, int(error["line"]), message=error["message"]))
        elif output.strip() != "parsed":
            faults.append(Fault(FaultKind.SYNTAX, path, line, is_certain=False))
    return faults


async def check_go_names(inspection: Inspection) -> list[Fault]:
    """Build the Go modules in which a package changed that no test run compiles."""
    executor, head = inspection.executor, inspection.snapshot.head
    paths = [
        path for path in inspection.ending_in(".go") if inspection.is_replay or not _is_built(executor, path)
    ]
    modules = {_module_of(head, path) for path in paths} - {None}
    if not modules:
        return []
    if not executor.may_run_proofs:
        inspection.notes.add(f"The Go code of {some_of(paths)} was not compiled: {NO_SANDBOX}.")
        return []

    async def find(tree: Tree, _: Sequence[str]) -> list[Fault]:
        present = (it for it in modules if it is not None and posixpath.join(it, "go.mod") in tree)
        return [fault for module in sorted(present) for fault in await _build(inspection, tree, module)]

    return await inspection.introduced(find, paths)


def _is_built(executor: Executor, path: str) -> bool:
    commands = [check.suite.command for check in project_checks(executor) if check.suite.runner.id == "go"]
    return _module_of(executor.snapshot.head, path) == "" and any(" ./..." in command for command in commands)


def _module_of(tree: Tree, path: str) -> str | None:
    while path:
        path = posixpath.dirname(path)
        if posixpath.join(path, "go.mod") in tree:
            return path
    return None


async def _build(inspection: Inspection, tree: Tree, module: str) -> list[Fault]:
    command = f"cd {quote(f'./{module}')} && go build -buildvcs=false -gcflags=-e -o /dev/null ./..."
    outcome, _ = await inspection.executor.collect(Invocation(command), tree, "*.none", _SECONDS)
    declared = re.search(r"^module\s+\"?([^\s\"]+)", text_in(tree, posixpath.join(module, "go.mod")), re.M)
    faults = []
    for error in _GO_ERROR.finditer(outcome.stderr):
        path, line = posixpath.normpath(posixpath.join(module, error["file"])), int(error["line"])
        package = error["package"] or error["unknown"]
        if path in tree and error["name"]:
            faults.append(Fault(FaultKind.NAME, path, line, error["name"], error["message"]))
        elif path in tree and declared and package.startswith(f"{declared[1]}/"):
            faults.append(Fault(FaultKind.IMPORT, path, line, package, f"there is no package {package}"))
    if not faults and tree is inspection.snapshot.head and outcome.exit_code != 0:
        what = "failed for another reason" if outcome.ending is Ending.EXITED else outcome.ending
        inspection.notes.add(
            f"Undefined names were not looked for in {module or 'the Go module'}: `go build` {what}."
        )
    return faults
