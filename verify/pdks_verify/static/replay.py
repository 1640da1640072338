"""Ask again, of today's tree, whether a fault that the static checks found still stands."""

from pdks_core.errors import PdksError
from pdks_verify.execution.executor import Executor
from pdks_verify.static.faults import Fault, FaultKind, Inspection, static_checks_of
from pdks_verify.static.findings import OF_A_WHOLE_FILE
from pdks_verify.static.probe import find_faults
from pdks_verify.verdict import Proof


async def recheck(executor: Executor, proof: Proof) -> tuple[Fault | None, str]:
    """Return the fault if it stands. If it was not found, also return any doubt that it is gone."""
    if len(proof.tests) != 2 or proof.tests[0] not in list(FaultKind):
        raise PdksError("This release of pdks has no such static check.", "Upgrade pdks.")
    kind, subject = FaultKind(proof.tests[0]), proof.tests[1]
    snapshot = executor.snapshot
    paths = [path for path in map(snapshot.head_path, proof.covers) if path in snapshot.head]
    for language in static_checks_of(executor):
        if own := language.rechecks.get(kind):
            return await own(executor, kind, subject, paths[0], proof.content) if paths else (None, "")
    inspection = Inspection(executor, paths, is_replay=True)
    faults = await find_faults(inspection)
    for fault in faults:
        if fault.kind is kind and (kind in OF_A_WHOLE_FILE or subject in ("", fault.subject)):
            return fault, ""
    hidden = [f"{it.path} does not parse." for it in faults if it.kind in OF_A_WHOLE_FILE]
    doubts = [] if kind is FaultKind.CONFLICT else [*hidden, *inspection.gaps, *inspection.notes]
    return None, min(doubts, default="")
