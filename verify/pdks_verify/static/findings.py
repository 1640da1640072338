"""Turn faults into cases: one for each cause, with a proof that can be replayed."""

from collections.abc import Iterable
from dataclasses import replace

from pdks_core.digest import digest
from pdks_core.redaction import is_secret_file
from pdks_core.text import one_line, shorten, some_of
from pdks_verify.cases import Case, Trial, TrialOutcome
from pdks_verify.claims import Claim
from pdks_verify.context import RunContext
from pdks_verify.static.faults import Fault, FaultKind
from pdks_verify.trial.places import place_at
from pdks_verify.trial.reverts import reverted_commits
from pdks_verify.verdict import Proof

NAME = "static"
_WORDING = {
    FaultKind.CONFLICT: ("{path} has conflict markers", "a merge must be finished"),
    FaultKind.SYNTAX: ("{path} does not parse", "a changed file must parse"),
    FaultKind.IMPORT: ("The import of `{subject}` fails", "an import of the project's own code must work"),
    FaultKind.NAME: ("`{subject}` is not defined", "a name must be defined before it is used"),
    FaultKind.DOCTEST: ("The doctest of `{subject}` fails", "the change's own doctest gives the result"),
    FaultKind.DELETED_DOCTEST: (
        "A doctest of `{subject}` was deleted, and it fails on head",
        "the doctest passed on base, and nothing took its place",
    ),
}
OF_A_WHOLE_FILE = (FaultKind.CONFLICT, FaultKind.SYNTAX)


def by_cause(faults: Iterable[Fault]) -> list[list[Fault]]:
    """Group the faults. A file that cannot be read has that one fault, and a lost name is one cause."""
    kinds = list(FaultKind)
    groups: dict[tuple[str, ...], list[Fault]] = {}
    unreadable = set()
    for fault in sorted(faults, key=lambda it: (kinds.index(it.kind), it.path, it.line, it.subject)):
        if fault.path in unreadable:
            continue
        if fault.kind in OF_A_WHOLE_FILE:
            unreadable.add(fault.path)
        where = "" if fault.kind is FaultKind.IMPORT else fault.path
        groups.setdefault((fault.kind, where, fault.subject), []).append(fault)
    return list(groups.values())


def case_for(context: RunContext, faults: list[Fault]) -> Case:
    snapshot, first = context.snapshot, faults[0]
    title, oracle = _WORDING[first.kind]
    is_secret = is_secret_file(first.path)
    place = place_at(snapshot, first.path, first.line)
    place = replace(place, anchor=digest(NAME, first.kind, first.path, first.subject))
    others = list(dict.fromkeys(f"{fault.path}:{fault.line}" for fault in faults[1:]))
    claim = Claim(
        title=one_line(title.format(path=first.path, subject="…" if is_secret else first.subject), 300),
        path=first.path,
        line=place.line,
        severity="high",
        explanation=f"Also at {some_of(others, 10)}." if others else "",
    )
    is_deleted = first.kind is FaultKind.DELETED_DOCTEST
    proof = Proof(
        kind="static",
        path=first.path,
        content="" if is_secret else first.examples,
        command=f"pdks static check: {first.kind}",
        tests=(first.kind, "" if is_secret else first.subject),
        covers=tuple(dict.fromkeys(fault.path for fault in faults)),
        base="passed" if snapshot.base_path(first.path) in snapshot.base else "absent",
        head="failed",
        failure=failure_of(first),
    )
    caveat = _excuse_for_deleting(context, first) if is_deleted else ""
    trial = Trial(TrialOutcome.DIFFERENCE, "head has this fault, and base had not", proof, oracle, caveat)
    return Case(claim, NAME, place, trial, yields_to="nothing")


def failure_of(fault: Fault) -> str:
    """Return the fault's place and message.

    A checker's message may quote the file, so a secret file gets none.
    """
    place = f"{fault.path}:{fault.line}"
    return place if is_secret_file(fault.path) else f"{place}: {shorten(fault.message, 1500)}"


def _excuse_for_deleting(context: RunContext, fault: Fault) -> str:
    if context.intent.declares(fault.subject):
        return "a Behaviour-Change trailer declares it"
    for reverted in reverted_commits(context.snapshot, context.intent.text):
        added = (line for change in reverted.changes for hunk in change.hunks for line in hunk.added)
        if any(">>>" in line and line.strip() in fault.message for line in added):
            return f"the change reverts {reverted.commit.id[:12]}, which brought the doctest"
    return ""
