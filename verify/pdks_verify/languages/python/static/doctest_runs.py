"""Run doctests in the sandbox, and read the results."""

import posixpath
from collections.abc import Sequence
from typing import Any

from pdks_core.git.objects import Tree
from pdks_verify.execution.executor import Executor
from pdks_verify.languages.python.analysis.modules import import_name
from pdks_verify.languages.python.static.docstrings import Docstring
from pdks_verify.languages.python.static.sandboxed import ask_python
from pdks_verify.static.faults import Fault, FaultKind

Answer = dict[str, Any]

_SECONDS = 60


async def run_doctests(executor: Executor, tree: Tree, wanted: Sequence[Docstring]) -> list[Answer]:
    questions = []
    for docstring in wanted:
        module = import_name(tree, docstring.path) if docstring.path.endswith(".py") else ""
        location = docstring.path.removesuffix(".py").removesuffix("/__init__")
        root = location.removesuffix(module.replace(".", "/")) if module else ""
        questions.append({"root": posixpath.normpath(root), "module": module, "text": docstring.text})
    answers = await ask_python(executor, "pdks_doctests", tree, questions, _SECONDS) if questions else {}
    return [answers.get(number, {}) for number in range(len(questions))]


def has_failed(answer: Answer) -> bool:
    return answer.get("result") in ("wrong", "raised")


def fault_of(kind: FaultKind, docstring: Docstring, answer: Answer) -> Fault:
    example = docstring.examples[answer["example"]]
    line = docstring.line + (example.lineno if kind is FaultKind.DOCTEST else 0)
    got = answer["got"].strip() or "nothing"
    message = f">>> {example.source.strip()}\nExpected: {example.want.strip() or 'nothing'}\nGot: {got}"
    kept = docstring.text if kind is FaultKind.DELETED_DOCTEST else ""
    return Fault(kind, docstring.path, line, docstring.symbol or docstring.path, message, examples=kept)
