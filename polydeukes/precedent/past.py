"""What the ledger and git know of a change's past. It never opens the index."""

from itertools import takewhile

from pdks_core.git.repository import GitError
from pdks_core.redaction import is_secret_file
from pdks_core.snapshot import Snapshot
from pdks_core.text import some_of
from pdks_memory.precedent.fixes import edits_of, fixes_before
from pdks_verify.file_kinds import is_generated, is_product
from pdks_verify.inquiry import Inquiry
from pdks_verify.protocols import FixedLines, Past
from pdks_verify.verdict import Dismissal, Finding, Status, Verdict
from polydeukes.ledger.chain import Entry
from polydeukes.precedent.archive import Archive, Json

_VERDICTS_READ = 100


def branch_of(snapshot: Snapshot, named: str | None) -> str | None:
    """Of the revision that was named as head, or else of the checkout. None where that is no branch."""
    asked = ("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", named or "HEAD")
    ref = snapshot.repository.ask(*asked) or ""
    return ref.split("/", 2)[2] if ref.startswith(("refs/heads/", "refs/remotes/")) else None


def verdicts_on(snapshot: Snapshot, branch: str | None, archive: Archive) -> list[Json]:
    """Those on this same piece of work, newest first."""
    answers: dict[tuple[str | None, str | None], bool] = {}

    def leads_to(earlier: str | None, later: str | None) -> bool:
        if (earlier, later) not in answers:
            asked = (
                earlier and later and snapshot.repository.ask("merge-base", "--is-ancestor", earlier, later)
            )
            answers[earlier, later] = earlier == later or asked == ""
        return answers[earlier, later]

    def is_same_work(verdict: Json) -> bool:
        if branch and verdict.get("branch") and verdict["branch"] != branch:
            return False
        if not (branch and verdict.get("branch")) and not leads_to(verdict["head"], snapshot.head_commit):
            return False
        # After a rebase, base differs. Once base holds that head, the work was merged and this is new work.
        return verdict["base"] == snapshot.base_commit or not leads_to(verdict["head"], snapshot.base_commit)

    recent = map(archive.evidence, archive.verdicts[:_VERDICTS_READ])
    return [verdict for verdict in recent if verdict and is_same_work(verdict)]


def read_past(inquiry: Inquiry, archive: Archive, earlier: list[Json]) -> Past:
    """`earlier`: the verdicts that this run follows on from, newest first."""
    unfinished = takewhile(lambda verdict: verdict["verdict"] != "attested", earlier)
    past = Past(
        attempts=tuple(Verdict.model_validate(it) for it in unfinished if it["verdict"] == "refuted"),
        proofs=_standing_proofs(archive),
        dismissed={
            Dismissal.model_validate(entry): Finding.model_validate(finding)
            for entry, verdict in archive.dismissals()
            if (finding := archive.finding(verdict, entry["finding"]))
        },
        fixes=_fixed_lines(inquiry),
    )
    if archive.unreadable:
        inquiry.notes.add(
            f"The evidence of {some_of(sorted(archive.unreadable))} is missing or was edited, "
            "so its proofs were not replayed. Run `pdks ledger check`."
        )
    return past


def _standing_proofs(archive: Archive) -> tuple[Finding, ...]:
    """For each id, the newest proof that was proven, or else that showed a change."""
    verdicts: dict[tuple[str, str], Entry] = {}
    for name, status, entry in archive.statuses():
        verdicts.setdefault((name, status), entry)
    held = {name for name, status in verdicts if status in (Status.PROVEN, Status.CHANGED)}
    standing: dict[str, Finding] = {}
    # A proof that held and was then ruled on stays as that ruling left it.
    ruled_on = set()
    for (name, status), entry in verdicts.items():
        is_due = name in held and status in (Status.PROVEN, Status.CHANGED, Status.REBUTTED)
        found = archive.finding(entry, name) if is_due else None
        finding = Finding.model_validate(found) if found else None
        if not (finding and finding.proof and finding.proof.kind == "file"):
            continue
        proof = (name, finding.proof.content)
        is_stronger = name not in standing or finding.status.rank < standing[name].status.rank
        if finding.status is not Status.REBUTTED and is_stronger and proof not in ruled_on:
            standing[name] = finding
        if any(ruling.counts_as in ("rebutted", "intended") for ruling in finding.rulings):
            ruled_on.add(proof)
    return tuple(standing.values())


def _fixed_lines(inquiry: Inquiry) -> tuple[FixedLines, ...]:
    snapshot = inquiry.snapshot
    edited = (
        change.old_path for change in snapshot.changes if change.old_path and change.new_path and change.hunks
    )
    paths = [path for path in edited if is_product(path) and not (is_generated(path) or is_secret_file(path))]
    try:
        fixes = {
            fix.commit: fix
            for fix in fixes_before(snapshot.repository, snapshot.base_commit if paths else None)
        }
        return tuple(
            FixedLines(
                it.commit, fixes[it.commit].subject, it.path, it.symbol, tuple(it.removed), tuple(it.added)
            )
            for it in edits_of(snapshot.repository, list(fixes), paths)
        )
    except GitError as error:
        inquiry.notes.add(f"The change was not compared with earlier fixes: {error}")
        return ()
