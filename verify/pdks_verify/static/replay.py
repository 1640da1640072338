"""Ask again, of today's tree, whether a fault that the static checks found still stands."""

from dataclasses import replace

from pdks_core.errors import PdksError
from pdks_verify.execution.executor import Executor
from pdks_verify.languages.python.static.docstrings import docstrings
from pdks_verify.languages.python.static.doctest_runs import fault_of, has_failed, run_doctests
from pdks_verify.static.faults import Fault, FaultKind, Inspection
from pdks_verify.static.findings import OF_A_WHOLE_FILE
from pdks_verify.static.lookup import text_in
from pdks_verify.static.probe import find_faults
from pdks_verify.static.sandboxed import NO_SANDBOX
from pdks_verify.verdict import Proof


async def recheck(executor: Executor, proof: Proof) -> tuple[Fault | None, str]:
    """Return the fault if it stands. If it was not found, also return any doubt that it is gone."""
    if len(proof.tests) != 2 or proof.tests[0] not in list(FaultKind):
        raise PdksError("This release of pdks has no such static check.", "Upgrade pdks.")
    kind, subject = FaultKind(proof.tests[0]), proof.tests[1]
    snapshot = executor.snapshot
    paths = [path for path in map(snapshot.head_path, proof.covers) if path in snapshot.head]
    if kind in (FaultKind.DOCTEST, FaultKind.DELETED_DOCTEST):
        return await _run_doctest(executor, kind, subject, paths[0], proof.content) if paths else (None, "")
    inspection = Inspection(executor, paths, is_replay=True)
    faults = await find_faults(inspection)
    for fault in faults:
        if fault.kind is kind and (kind in OF_A_WHOLE_FILE or subject in ("", fault.subject)):
            return fault, ""
    hidden = [f"{it.path} does not parse." for it in faults if it.kind in OF_A_WHOLE_FILE]
    doubts = [] if kind is FaultKind.CONFLICT else [*hidden, *inspection.gaps, *inspection.notes]
    return None, min(doubts, default="")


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
