"""Notice a change that takes back the lines of an earlier fix."""

import re
from collections.abc import Iterable
from dataclasses import replace

from pdks_core.change import FileChange, Hunk
from pdks_core.digest import digest
from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line, squash
from pdks_verify.cases import Case, Trial, TrialOutcome
from pdks_verify.claims import Claim
from pdks_verify.context import RunContext
from pdks_verify.probe_result import ProbeResult
from pdks_verify.protocols import FixedLines
from pdks_verify.syntax.outline import Symbol, names_in, outline_in
from pdks_verify.trial.places import place_at

BY = "undone-fixes"
_NO_LOGIC = re.compile(r"#(?![\[!])|//|/?\*+( |/|$)|\W*$|import |from \S+ import |use \S+;")


async def probe(context: RunContext) -> ProbeResult:
    """Return at most one case for each fix and file, and only the newest fix for a hunk."""
    snapshot = context.snapshot
    if not context.inputs.past.fixes:
        return ProbeResult()
    removed = [(change, hunk, _code(hunk.removed)) for change in snapshot.changes for hunk in change.hunks]
    written = _code(line for _, hunk, _ in removed for line in hunk.added)
    taken = {line for _, _, lines in removed for line in lines}
    cases: dict[tuple[str, str], Case] = {}
    blamed: set[tuple[str, Hunk]] = set()
    for fix in context.inputs.past.fixes:
        change = snapshot.change_at(fix.path)
        for hunk in change.hunks if change and change.old_path == fix.path and change.new_path else ():
            is_new = (fix.commit, fix.path) not in cases and (fix.path, hunk) not in blamed
            if change and is_new and _undoes(snapshot, change, hunk, fix, moved=written & taken):
                cases[fix.commit, fix.path] = _case(snapshot, change, hunk, fix)
                blamed.add((fix.path, hunk))
    return ProbeResult(cases=list(cases.values()))


def _undoes(snapshot: Snapshot, change: FileChange, hunk: Hunk, fix: FixedLines, moved: set[str]) -> bool:
    put_in, taken_out = _code(fix.added) - _code(fix.removed), _code(fix.removed) - _code(fix.added)
    if put_in.isdisjoint(_code(hunk.removed)) and taken_out.isdisjoint(_code(hunk.added)):
        return False
    removed = _code(outline_in(snapshot.base, fix.path).code(hunk.old_lines).split("\n"))
    added = _code(outline_in(snapshot.head, change.path).code(hunk.new_lines).split("\n"))
    lost, restored = put_in & (removed - added), taken_out & (added - removed)
    if lost and restored:
        return True
    if put_in:
        is_undone = lost == put_in and not lost <= moved and len(removed) - len(added) >= len(lost - moved)
    else:
        is_undone = bool(restored - moved) and restored == taken_out and len(added) > len(removed)
    # One side alone is weak evidence: such lines may stand anywhere, and go when their function does.
    return is_undone and _is_in_the_fixed_code(snapshot, change, hunk, fix)


def _is_in_the_fixed_code(snapshot: Snapshot, change: FileChange, hunk: Hunk, fix: FixedLines) -> bool:
    before, after = outline_in(snapshot.base, fix.path), outline_in(snapshot.head, change.path)
    fixed = [
        line
        for line, text in zip(hunk.old_lines, hunk.removed, strict=True)
        if _code([text]) & _code(fix.added)
    ]
    symbol: Symbol | None = before.symbol_at(fixed[0]) if fixed else after.symbol_at(hunk.new_start)
    if symbol is None:
        return True
    if not (before.find(symbol.qualified) and after.find(symbol.qualified)):
        return False
    around = names_in(f"{symbol.qualified} {(before if fixed else after).source(symbol.lines)}")
    return not fix.symbol or fix.symbol in around


def _code(lines: Iterable[str]) -> set[str]:
    return {line for line in map(squash, lines) if not _NO_LOGIC.match(line)}


def _case(snapshot: Snapshot, change: FileChange, hunk: Hunk, fix: FixedLines) -> Case:
    place = place_at(snapshot, change.path, hunk.new_start if hunk.added else hunk.new_start - 1)
    claim = Claim(
        title=f"This undoes lines of {fix.commit[:12]}: {one_line(fix.title)}",
        path=change.path,
        line=place.line,
        explanation=f"The fault that it fixed may be back. See `git show {fix.commit[:12]}`.",
    )
    return Case(
        claim,
        BY,
        replace(place, anchor=digest(BY, fix.commit, fix.path)),
        Trial(TrialOutcome.UNTRIED, "it takes back an earlier fix, and comes with no proof of harm"),
        yields_to="intent",
        precedent=(fix.commit,),
    )
