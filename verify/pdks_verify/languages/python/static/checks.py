"""List Python's static checks, and say how a doctest's fault is replayed."""

from dataclasses import replace

from pdks_core.errors import PdksError
from pdks_verify.execution.executor import Executor
from pdks_verify.languages.python.static import doctests, imports, linting
from pdks_verify.languages.python.static.docstrings import docstrings
from pdks_verify.languages.python.static.doctest_runs import fault_of, has_failed, run_doctests
from pdks_verify.static.faults import NO_SANDBOX, Fault, FaultKind, StaticChecks
from pdks_verify.static.lookup import text_in


async def _run_doctest(
    executor: Executor, kind: FaultKind, subject: str, path: str, deleted: str
) -> tuple[Fault | None, str]:
    if not executor.may_run_proofs:
        raise PdksError(f"The proof was not run: {NO_SANDBOX}.", executor.sandbox.why_none)
    head = executor.snapshot.head
    docstring = docstrings(path, text_in(head, path)).get("" if subject == path else subject)
    if docstring is None:
        return None, ""
    docstring = replace(docstring, text=deleted or docstring.text)
    (answer,) = await run_doctests(executor, head, [docstring])
    if has_failed(answer):
        return fault_of(kind, docstring, answer), ""
    return None, "" if answer.get("result") == "passed" else f"The doctests of {path} could not be run."


CHECKS = StaticChecks(
    checks=(linting.check, imports.check, doctests.check),
    rechecks={FaultKind.DOCTEST: _run_doctest, FaultKind.DELETED_DOCTEST: _run_doctest},
)
