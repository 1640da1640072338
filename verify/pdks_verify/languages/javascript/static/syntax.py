"""Find the JavaScript and TypeScript files that every parser at hand rejects."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pdks_core.git.objects import Tree
from pdks_verify.execution.executor import Executor
from pdks_verify.static.faults import Fault, FaultKind
from pdks_verify.static.lookup import text_in
from pdks_verify.static.parsing import first_error_line

TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", *TYPESCRIPT)
_COMMAND = 'node --experimental-vm-modules --no-warnings "$PDKS_TOOLS/pdks_parse.cjs"'
_NEEDS_ITS_OWN_TOOL = re.compile(r"@(no)?flow\b|\A---\n|\{%.*%\}|<%.*%>|^\s*#(if|include)", re.MULTILINE)
_JSX_OR_DECORATOR = re.compile(r"</\w*>|/>|^\s*@\w", re.MULTILINE)


async def unparsed(executor: Executor, tree: Tree, paths: Sequence[str]) -> list[Fault]:
    files: list[dict[str, Any]] = []
    for path in paths:
        text, is_typescript = text_in(tree, path), path.endswith(TYPESCRIPT)
        line = first_error_line(path, text)
        # tree-sitter misses some errors of JavaScript that Node finds, such as a name declared twice.
        if line if is_typescript else not _NEEDS_ITS_OWN_TOOL.search(text):
            is_plain = not (path.endswith("x") or _JSX_OR_DECORATOR.search(text))
            traits = {"isTypeScript": is_typescript, "isPlain": is_plain, "isSuspect": bool(line)}
            files.append({"path": path, "text": text, "line": line, **traits})
    faults = []
    for file, error in zip(files, await _parse(executor, tree, files), strict=True):
        if error:
            line = error.get("line") or file["line"]
            faults.append(Fault(FaultKind.SYNTAX, file["path"], line, message=error["message"]))
        elif error is not None and file["line"]:
            faults.append(Fault(FaultKind.SYNTAX, file["path"], file["line"], is_certain=False))
    return faults


async def _parse(executor: Executor, tree: Tree, files: list[dict[str, Any]]) -> list[dict[str, Any] | None]:
    if not files:
        return []
    question = json.dumps({"files": files, "mayLoadPackages": executor.may_run_proofs}).encode()
    outcome, _ = await executor.execute(
        _COMMAND, tree.store.tree_of(None), question, executor.sandbox.backend, {}
    )
    try:
        return list(json.loads(outcome.stdout.strip().rpartition("\n")[2]))
    except ValueError:
        return [{} for _ in files]
