"""Find syntax errors with tree-sitter, and have each confirmed by its toolchain's own parser."""

import posixpath
from collections.abc import Mapping, Sequence
from functools import partial

from pdks_core.git.objects import Tree
from pdks_verify.execution.executor import Executor
from pdks_verify.runners.runner import Invocation
from pdks_verify.static.faults import Fault, FaultKind, Inspection, SyntaxParser
from pdks_verify.static.lookup import text_in
from pdks_verify.static.parsing import first_error_line

_SECONDS = 90


async def check(inspection: Inspection, parsers: Sequence[SyntaxParser]) -> list[Fault]:
    """Return the new syntax errors in the files that these parsers read."""
    by_suffix = {parser.suffix: parser for parser in parsers}
    find = partial(_unparsed, inspection.executor, by_suffix)
    faults = await inspection.introduced(find, inspection.ending_in(*by_suffix))
    return inspection.keep_certain(faults, f"Install {' or '.join(parser.program for parser in parsers)}.")


async def _unparsed(
    executor: Executor, parsers: Mapping[str, SyntaxParser], tree: Tree, paths: Sequence[str]
) -> list[Fault]:
    # tree-sitter lags behind the languages, so it only picks the suspects.
    suspects = [(path, line) for path in paths if (line := first_error_line(path, text_in(tree, path)))]
    if not suspects:
        return []
    inputs, script = {}, []
    for number, (path, _) in enumerate(suspects):
        inputs[f"{number:06}.source"] = text_in(tree, path)
        parse = parsers[posixpath.splitext(path)[1]].command.format(file=f"{number:06}.source")
        script.append(f"({parse}) >/dev/null 2>{number:06}.errors && echo parsed >{number:06}.errors")
    inputs["parse.sh"] = "\n".join(script)
    invocation = Invocation('cd "$PDKS_RESULTS" && sh parse.sh', inputs=inputs)
    _, outputs = await executor.collect(invocation, tree.store.tree_of(None), "*.errors", _SECONDS)
    faults = []
    for number, (path, line) in enumerate(suspects):
        output = outputs[number] if number < len(outputs) else ""
        if error := parsers[posixpath.splitext(path)[1]].error.search(output):
            faults.append(Fault(FaultKind.SYNTAX, path, int(error["line"]), message=error["message"]))
        elif output.strip() != "parsed":
            faults.append(Fault(FaultKind.SYNTAX, path, line, is_certain=False))
    return faults
