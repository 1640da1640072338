"""What the ledger and git know of a change's past. It never opens the index."""

import os
from itertools import takewhile

from pdks_core.code_phrases import tokens
from pdks_core.git.repository import GitError
from pdks_core.redaction import Redactor
from pdks_core.snapshot import Snapshot
from pdks_core.text import some_of
from pdks_memory.precedent.edits import edits_of
from pdks_verify.file_kinds import is_test
from pdks_verify.protocols import FixedLines, PriorRuns
from pdks_verify.verdict import Dismissal, Finding, Status, Verdict
from polydeukes.ledger.chain import Entry
from polydeukes.precedent.archive import Archive
from polydeukes.precedent.changed_code import edited_places, history_of, is_source

_VERDICTS_READ = 100


def branch_of(snapshot: Snapshot, named: str | None) -> str | None:
    """Return the branch that was named as head, or else the checkout's.

    Return None where that is no branch.
    """
    asked = ("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", named or "HEAD")
    ref = snapshot.repository.ask(*asked) or ""
    return ref.split("/", 2)[2] if ref.startswith(("refs/heads/", "refs/remotes/")) else None


def verdicts_on(snapshot: Snapshot, branch: str | None, archive: Archive) -> list[Verdict]:
    """Return the verdicts on this same piece of work, newest first.

    Where a branch has no name, its commits tell.
    """
    if not archive.verdicts:
        return []
    own = _not_on_base(snapshot, [snapshot.head_commit])
    # Teammates use the same branch names for other work, so of a pulled verdict only the commit tells.
    entries = [
        entry
        for entry in archive.verdicts
        if "pulled" not in entry or (str(entry.get("head")) in own and not _is_pulled_and_relaxed(entry))
    ]
    recent = filter(None, map(archive.verdict, entries[:_VERDICTS_READ]))
    verdicts = [it for it in recent if it.branch == branch or None in (it.branch, branch)]
    if not verdicts:
        return []
    unmerged = _not_on_base(snapshot, [verdict.head for verdict in verdicts])

    def is_same_work(verdict: Verdict) -> bool:
        if not (branch and verdict.branch):
            return verdict.head in own or verdict.head == verdict.base == snapshot.base_commit
        # After a rebase, base differs. Once base holds that head, the work was merged and this is new work.
        return verdict.base == snapshot.base_commit or verdict.head in unmerged

    return list(filter(is_same_work, verdicts))


def _is_pulled_and_relaxed(entry: Entry) -> bool:
    """Return whether the verdict is a relaxed one from another clone.

    Someone's agent may have chosen its reviewers, so it can add to a review here but take nothing away.
    """
    return "pulled" in entry and bool(entry.get("relaxed"))


def _not_on_base(snapshot: Snapshot, tips: list[str | None]) -> set[str]:
    """Return these commits and their ancestors, without those that base has."""
    base = [f"^{snapshot.base_commit}"] if snapshot.base_commit else []
    asked = "".join(f"{name}\n" for name in (*base, *tips) if name and name.lstrip("^").isalnum())
    # Where git cannot tell, the change only gets the fuller review of a first run.
    listed = snapshot.repository.run(
        "rev-list", "--ignore-missing", "--stdin", stdin=asked.encode(), allow=(0, 128)
    )
    return set(listed.decode().split())


def read_past(snapshot: Snapshot, archive: Archive, earlier: list[Verdict]) -> tuple[PriorRuns, list[str]]:
    """Return what earlier runs and fixes established, and a note on each part that cannot be read.

    `earlier` holds the verdicts that this run follows on from, newest first.
    """
    notes = []
    try:
        fixes = _fixed_lines(snapshot)
    except GitError as error:
        fixes = ()
        notes.append(f"The change was not compared with earlier fixes: {error}")
    unfinished = takewhile(lambda verdict: verdict.verdict != "attested", earlier)
    past = PriorRuns(
        attempts=tuple(verdict for verdict in unfinished if verdict.verdict == "refuted"),
        reported=frozenset(finding.id for verdict in earlier for finding in verdict.findings),
        proofs=_standing_proofs(archive),
        dismissed={
            Dismissal.model_validate(entry): finding
            for entry, holders in archive.dismissals()
            if (finding := archive.dismissed(entry, holders))
        },
        fixes=fixes,
    )
    if archive.unreadable:
        notes.append(
            f"The evidence of {some_of(archive.unreadable)} is missing or was edited, "
            "so its proofs were not replayed. Run `pdks ledger check`."
        )
    return past, notes


def _standing_proofs(archive: Archive) -> tuple[Finding, ...]:
    """Return, for each id, the newest proof that was proven, or else that showed a change."""
    verdicts: dict[tuple[str, str], Entry] = {}
    for name, status, entry in sorted(archive.statuses(), key=lambda row: _is_pulled_and_relaxed(row[2])):
        verdicts.setdefault((name, status), entry)
    held = {name for name, status in verdicts if status in (Status.PROVEN, Status.CHANGED)}
    kept: dict[str, Finding] = {}
    # A proof that held and was then ruled on stays as that ruling left it.
    ruled_on = set()
    for (name, status), entry in verdicts.items():
        is_due = name in held and status in (Status.PROVEN, Status.CHANGED, Status.REBUTTED)
        finding = archive.finding(entry, name) if is_due else None
        if not (finding and finding.proof and finding.proof.kind == "file"):
            continue
        proof = (name, finding.proof.content)
        is_stronger = name not in kept or finding.status.rank < kept[name].status.rank
        if finding.status is not Status.REBUTTED and is_stronger and proof not in ruled_on:
            kept[name] = finding
        if any(ruling.counts_as in ("rebutted", "intended") for ruling in finding.rulings):
            ruled_on.add(proof)
    return tuple(kept.values())


def _fixed_lines(snapshot: Snapshot) -> tuple[FixedLines, ...]:
    """Return the hunks of base's fixes that added a line which the change removes, or the other way round."""
    edited = [it for it in snapshot.changes if it.old_path and it.new_path and is_source(it.path)]
    places = edited_places(snapshot, edited)
    removed = {tokens(line) for place in places for line in place.removed}
    added = {tokens(line) for place in places for line in place.added}
    met = [
        (change.commit, path, edit)
        for change in history_of(snapshot, places, lambda path: True)
        if change.is_a_small_fix(is_test)
        for path, edits in change.edits.items()
        for edit in edits
        if not (removed.isdisjoint(map(tokens, edit.added)) and added.isdisjoint(map(tokens, edit.removed)))
    ]
    tests: dict[str, dict[str, tuple[str, ...]]] = {commit.id: {} for commit, _, _ in met}
    test_files = sorted({path for commit, _, _ in met for path in commit.files if is_test(path)})
    growth = dict.fromkeys(tests, 0)
    for edit in edits_of(snapshot.repository, list(tests) if test_files else [], test_files):
        growth[edit.commit] += len(edit.added) - len(edit.removed)
        tests[edit.commit][edit.path] = (*tests[edit.commit].get(edit.path, ()), *edit.added)
    return tuple(
        FixedLines(
            commit=commit.id,
            title=Redactor(os.environ)(commit.subject),
            path=path,
            symbol=edit.symbol,
            removed=tuple(edit.removed),
            added=tuple(edit.added),
            tests=tests[commit.id],
        )
        for commit, path, edit in met
        # A commit that names no fault and only keeps the tests in step, as a rename does, is no fix.
        if commit.tells_of_a_fault or growth[commit.id] > 0
    )
