"""Word a lesson from a finding that was fixed or dismissed."""

from dataclasses import dataclass
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.git.objects import scratch_store
from pdks_core.git.repository import Repository
from pdks_core.git.uncommitted import working_tree
from pdks_core.text import one_line
from pdks_memory.lessons.lookups import LONGEST_LESSON
from pdks_memory.lessons.staleness import code_in, has_name
from pdks_verify.verdict import Finding, Status
from polydeukes.ledger import records
from polydeukes.ledger.store import Ledger


@dataclass(frozen=True)
class LessonDraft:
    """The text of a lesson, and the code that it is about, as `--path` would name it."""

    text: str
    place: Path


def draft_from(repository: Repository, wanted: str) -> LessonDraft:
    """Draft a lesson from a finding's id, or a dismissal's."""
    ledger = Ledger(repository)
    if wanted.upper().startswith("D-"):
        wanted = records.find_entry(ledger, wanted)["finding"]
    finding, verdict = records.find_finding(ledger, wanted, with_proof=True)
    title = one_line(finding.title).rstrip(".")
    if reasons := [it.why for it in records.dismissals(ledger) if it.finding == finding.id]:
        text = f'A review reported "{title}", and a person dismissed that: {reasons[-1]}'
    else:
        _require_a_fix(repository, finding, verdict.tree)
        promise = f'It must hold that "{finding.contract.quote}"' if finding.contract else ""
        text = f"This fault was proven here and fixed: {title}. {finding.explanation} {promise}"
    code = code_in(str(repository.root), finding.path) or ""
    name = f"::{finding.symbol}" if finding.symbol and has_name(code, finding.symbol) else ""
    return LessonDraft(one_line(text, LONGEST_LESSON), repository.root / f"{finding.path}{name}")


def _require_a_fix(repository: Repository, finding: Finding, faulty_tree: str) -> None:
    in_own_words = "Write the lesson in your own words, with --path."
    if finding.status not in (Status.PROVEN, Status.CHANGED) or finding.accepted or finding.expected:
        state = "meant" if finding.status is Status.CHANGED else finding.status
        raise PdksError(f"{finding.id} is {state}, and neither a proven fault nor dismissed.", in_own_words)
    with scratch_store(repository) as store:
        if working_tree(store).tree.id == faulty_tree:
            how = f"Run `pdks verify fix {finding.id}`" if finding.fix else "Fix it"
            raise PdksError(
                f"{finding.id} is not fixed: nothing has changed since its verdict.", f"{how} first."
            )
