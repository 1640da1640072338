"""Find new or edited doctests that fail, and deleted ones that head's code would have failed."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_core.text import some_of, squash
from pdks_verify.execution.checks import project_checks
from pdks_verify.execution.executor import Executor
from pdks_verify.file_kinds import is_product, is_prose
from pdks_verify.languages.python.analysis.modules import import_name
from pdks_verify.languages.python.static.docstrings import Docstring, docstrings
from pdks_verify.languages.python.static.doctest_runs import Answer, fault_of, has_failed, run_doctests
from pdks_verify.static.faults import NO_SANDBOX, Fault, FaultKind, Inspection
from pdks_verify.static.lookup import files_with_words, text_in

_OF_THE_SURROUNDINGS = {"OSError", "ImportError", "SyntaxError", "EOFError", "SystemExit", "MemoryError"}
_OF_A_PLAIN_BUG = {"NameError", "TypeError", "AttributeError", "ArithmeticError", "LookupError", "ValueError"}
_VARIES = re.compile(r"random|uuid|secrets|\b(now|utcnow|today|time|getcwd|cwd|home|hash|id)\(|env|platform")
_PLACEHOLDER = re.compile(r"[(,=]\s*\.\.\.|[\"']<[\w -]+>[\"']|path/to")
_FILES_SAMPLED = 5
_SHARE_PASSING = 2 / 3


async def check(inspection: Inspection) -> list[Fault]:
    snapshot = inspection.snapshot
    if inspection.is_replay:
        return []
    paths = [path for path in inspection.paths if _may_have_doctests(snapshot, path)]
    if not paths:
        return []
    homes = (change for change in snapshot.changes if not is_product(change.path))
    added = squash(" ".join(line for change in homes for hunk in change.hunks for line in hunk.added))
    due = [each for path in paths for each in _due(snapshot, path, added)]
    if not due:
        return []
    if not inspection.executor.may_run_proofs:
        files = some_of(sorted({docstring.path for _, docstring in due}))
        inspection.notes.add(f"The changed doctests of {files} were not run: {NO_SANDBOX}.")
        return []
    answers = await run_doctests(inspection.executor, snapshot.head, [docstring for _, docstring in due])
    failing = [(*each, answer) for each, answer in zip(due, answers, strict=True) if has_failed(answer)]
    if unrun := sorted(
        {it.path for (_, it), answer in zip(due, answers, strict=True) if "result" not in answer}
    ):
        inspection.notes.add(f"The changed doctests of {some_of(unrun)} could not be run in the sandbox.")
    return await _blamed_on_the_change(inspection, failing) if failing else []


def _may_have_doctests(snapshot: Snapshot, path: str) -> bool:
    if not (path.endswith((".py", ".txt")) or is_prose(path)):
        return False
    return any(">>>" in (it or "") for it in (snapshot.head.text(path), _base_text(snapshot, path)))


def _base_text(snapshot: Snapshot, path: str) -> str:
    return text_in(snapshot.base, snapshot.base_path(path))


def _due(snapshot: Snapshot, path: str, added: str) -> Iterator[tuple[FaultKind, Docstring]]:
    """Yield the doctests to run on head's code. A deleted one has base's text, at head's place."""
    before = docstrings(path, _base_text(snapshot, path))
    known = {step for docstring in before.values() for step in docstring.steps}
    for symbol, now in docstrings(path, text_in(snapshot.head, path)).items():
        old = before.get(symbol, replace(now, text=""))
        if not path.endswith(".py") and not old.steps:
            continue
        if set(now.steps) - set(old.steps):
            # Old examples under a new name are no new doctest.
            if symbol in before or not known.issuperset(now.steps):
                yield FaultKind.DOCTEST, now
        elif symbol and any(_is_lost(step, added) for step in set(old.steps) - set(now.steps)):
            yield FaultKind.DELETED_DOCTEST, replace(now, text=old.text)


def _is_lost(step: tuple[str, str], added: str) -> bool:
    """Return whether the change dropped this example with nothing in its place.

    `added` is what the change adds to tests and documents, where an example may have gone.
    """
    source, want = step
    return bool(want) and not ("(" in source and source in added and want.strip("'") in added)


async def _blamed_on_the_change(
    inspection: Inspection, failing: list[tuple[FaultKind, Docstring, Answer]]
) -> list[Fault]:
    executor, snapshot = inspection.executor, inspection.snapshot
    on_base = await _results_on_base(executor, {docstring.path for _, docstring, _ in failing})
    again = await run_doctests(executor, snapshot.head, [docstring for _, docstring, _ in failing])
    reports = [
        await executor.test_head(it.suite)
        for it in project_checks(executor)
        if it.suite.runner.id == "python"
    ]
    by_the_suite = {test.id.rpartition("::")[2] for report in reports for test in report.tests}
    is_runnable = all(on_base.values()) or await _has_runnable_doctests(executor)
    faults, excused = [], set()
    for (kind, docstring, answer), second in zip(failing, again, strict=True):
        siblings = on_base[docstring.path]
        if kind is FaultKind.DELETED_DOCTEST:
            counts = siblings.get(docstring.symbol, False)
        elif _test_name(snapshot.head, docstring) in by_the_suite:
            continue
        else:
            is_meant_to_run = all(siblings.values()) if siblings else is_runnable
            counts = is_meant_to_run and _shows_a_bug(docstring, answer, is_usual=bool(siblings))
        if counts and (second.get("example"), second.get("got")) == (answer["example"], answer["got"]):
            faults.append(fault_of(kind, docstring, answer))
        elif kind is FaultKind.DOCTEST:
            excused.add(docstring.path)
    if excused:
        inspection.notes.add(
            f"Not judged: changed examples in {some_of(sorted(excused))} that are no plain doctests."
        )
    return faults


async def _results_on_base(executor: Executor, paths: set[str]) -> dict[str, dict[str, bool]]:
    """Return, by file of head and by symbol, whether each doctest of base passed there."""
    snapshot = executor.snapshot
    old = [
        (path, docstring)
        for path in sorted(paths)
        for docstring in docstrings(snapshot.base_path(path), _base_text(snapshot, path)).values()
        if docstring.examples
    ]
    passed: dict[str, dict[str, bool]] = {path: {} for path in paths}
    for (path, docstring), answer in zip(
        old, await run_doctests(executor, snapshot.base, [it for _, it in old]), strict=True
    ):
        passed[path][docstring.symbol] = answer.get("result") == "passed"
    return passed


async def _has_runnable_doctests(executor: Executor) -> bool:
    """Return whether most doctests of a sample of base's modules pass, or base has none."""
    snapshot = executor.snapshot
    modules = list(filter(is_product, files_with_words(snapshot.base, [">>>"], ".py")))
    by_file = await _results_on_base(executor, set(map(snapshot.head_path, modules[:_FILES_SAMPLED])))
    results = [passed for file in by_file.values() for passed in file.values()]
    return sum(results) >= _SHARE_PASSING * len(results)


def _test_name(tree: Tree, docstring: Docstring) -> str:
    """Return the name that pytest and unittest give this doctest."""
    if not docstring.path.endswith(".py"):
        return posixpath.basename(docstring.path)
    return f"{import_name(tree, docstring.path)}.{docstring.symbol}".rstrip(".")


def _shows_a_bug(docstring: Docstring, answer: Answer, *, is_usual: bool) -> bool:
    """Return whether a failing doctest shows a bug.

    `is_usual`: the file has doctests that pass. Elsewhere an example may be a mere illustration.
    """
    classes = set(answer.get("classes", ()))
    lacks_a_name = "NameError" in classes and not answer["is_from_the_project"]
    sources = "".join(example.source for example in docstring.examples[: answer["example"] + 1])
    if lacks_a_name or classes & _OF_THE_SURROUNDINGS or _PLACEHOLDER.search(sources):
        return False
    if is_usual and docstring.code:
        return True
    is_plain = answer["result"] == "wrong" or bool(classes & _OF_A_PLAIN_BUG)
    return is_plain and not _VARIES.search(docstring.code or sources)
