"""From the accounts of a run to its verdict: the same steps for one account as for a hundred."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict

from pdks_core.text import counted, some_of
from pdks_verify.cases import TrialOutcome
from pdks_verify.reconcile import totals
from pdks_verify.reconcile.evidence import pooled
from pdks_verify.reconcile.findings import decide, reconcile, with_earlier_rulings
from pdks_verify.reconcile.line_count import case_of_lines_not_run, count_lines
from pdks_verify.reconcile.merging import Group, merge
from pdks_verify.reconcile.run_result import RuledCase, RunResult
from pdks_verify.reconcile.shortfalls import NOTHING_TO_CHECK_WITH, checks_without_result, shortfalls
from pdks_verify.verdict import Coverage, Verdict


def conclude(
    accounts: Sequence[RunResult],
    verdict_id: str,
    known_gaps: Collection[str] = (),
    *,
    is_slice: bool = False,
) -> Verdict:
    """Combine the accounts into a verdict. A slice does not answer for what it left to the other shards."""
    matter, required = accounts[0].matter, None if is_slice else accounts[0].required
    heard = [each for account in accounts for each in account.heard]
    cases, hearings = [each.case for each in heard], _hearings(heard, is_pooled=len(accounts) > 1)
    rulings = {key: each.rulings or () for key, each in hearings.items()}

    coverage, evidence = totals.coverage(accounts), pooled([account.evidence for account in accounts])
    if required:
        read = {file.path for file in coverage.files if file.review == "read"}
        count = count_lines(required, evidence, read)
        coverage = coverage.model_copy(update={"changed_lines": count})
        if not checks_without_result(required, evidence):
            cases += filter(None, [case_of_lines_not_run(required, count)])

    dismissals = dict.fromkeys(
        dismissal.model_copy(update={"path": path}) for it in accounts for dismissal, path in it.dismissals
    )
    findings = reconcile(cases, with_earlier_rulings(cases, rulings), list(dismissals), matter.fail_on)
    dismissed = {finding.id for finding in findings if finding.status == "dismissed"}
    standing = [group for group in merge(cases, rulings) if group.id not in dismissed]

    gaps, notes = {*known_gaps, *(gap for it in accounts for gap in it.gaps)}, set(coverage.notes)
    remarks = list(_on_silence(standing, hearings, matter.fail_on))
    if not is_slice:
        remarks += _on_means(accounts, coverage, gaps)
        gaps |= set(totals.unread_files(accounts, coverage))
    for is_gap, remark in remarks:
        (gaps if is_gap else notes).add(remark)
    gaps |= {*totals.failed_units(accounts), *_void_trials(standing)}
    if late := merge((case for account in accounts for case in account.left_out), {}):
        notes.add(
            f"Left out: {counted(len(late), 'new finding')} without a proof, on code that is "
            "unchanged since the last review. To see such findings, pass --afresh."
        )
    if required and not any(finding.blocking for finding in findings):
        gaps.update(shortfalls(required, evidence, count, is_explained=bool(gaps)))
    decision = decide(findings, gaps)
    read_code = coverage.read_code if decision == "refuted" else {}
    return Verdict(
        id=verdict_id,
        verdict=decision,
        **asdict(matter),
        findings=findings,
        gaps=tuple(sorted(gaps)),
        coverage=coverage.model_copy(update={"notes": tuple(sorted(notes)), "read_code": read_code}),
        usage=totals.usage([account.usage for account in accounts]),
    )


def _hearings(heard: list[RuledCase], *, is_pooled: bool) -> dict[str, RuledCase]:
    """Shards each hear their own copy of a claim. Only the hearings that one run would have held count."""
    in_order = sorted(heard, key=lambda it: (it.was_missed, it.case.by, it.case.place.line), reverse=True)
    held = {each.case.key: each for each in in_order if each.rulings is not None}
    if not is_pooled:
        return held
    counting: dict[str, RuledCase] = {}

    def hear(pool: list[RuledCase]) -> bool:
        groups = merge((it.case for it in pool), {key: it.rulings or () for key, it in counting.items()})
        due = ({group.lead.key for group in groups} & held.keys()) - counting.keys()
        counting.update({key: held[key] for key in due})
        return bool(due)

    hear([each for each in heard if not each.was_missed])
    while hear(heard):
        pass
    return counting


def _on_means(
    accounts: Sequence[RunResult], coverage: Coverage, gaps: set[str]
) -> Iterator[tuple[bool, str]]:
    """Each remark with whether it is a gap."""
    asked, count = accounts[0].asked, coverage.changed_lines
    if any(account.asked != asked for account in accounts):
        yield True, "The shards knew of different dismissals, so some asked no reviewer. Run them all again."
    if asked.is_settled or not coverage.files:
        return
    has_run = any(check.result != "not judged" for check in coverage.checks) or (count and count.ran)
    if not (asked.proposers or has_run or gaps):
        yield True, NOTHING_TO_CHECK_WITH
    elif not coverage.checks:
        yield False, "No test suite was found, so none ran."
    if not asked.any_model:
        yield False, "No model was named, so no agent read the code. Name one with --model."


def _on_silence(
    groups: list[Group], hearings: dict[str, RuledCase], fail_on: str
) -> Iterator[tuple[bool, str]]:
    unruled: dict[str, list[Group]] = {}
    for group in groups:
        for hearing in filter(None, (hearings.get(key) for key in {case.key for case in group.cases})):
            for name in () if hearing.rulings else hearing.silent:
                unruled.setdefault(name, []).append(group)
    for name, left in unruled.items():
        could_block = (case.trial for group in left for case in group.cases if case.trial.can_block)
        decisive = fail_on == "upheld" or any(trial.showing is TrialOutcome.NEW_CODE for trial in could_block)
        yield decisive, f"The adversary {name} gave no ruling on {some_of(sorted({it.id for it in left}))}."


def _void_trials(groups: list[Group]) -> Iterator[str]:
    for group in groups:
        if group.lead.trial.showing is TrialOutcome.VOID:
            yield f"The proof of {group.id} was not tried: {group.lead.trial.reason}."
