"""Notice a change that takes back an earlier fix, where no test of that fix is left to notice it."""

import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pdks_core.change import FileChange, Hunk
from pdks_core.code_phrases import Phrase, only_in, telling_lines, tokens
from pdks_core.digest import digest
from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line, split_lines
from pdks_verify.cases import Case, Trial, TrialOutcome
from pdks_verify.claims import Claim
from pdks_verify.context import RunContext
from pdks_verify.file_kinds import is_test, language_of
from pdks_verify.intent import Intent
from pdks_verify.precedent.form_only import alters_only_form
from pdks_verify.probe_result import ProbeResult
from pdks_verify.protocols import FixedLines
from pdks_verify.syntax.outline import Outline, Symbol, names_in, outline_in
from pdks_verify.trial.places import place_at

BY = "undone-fixes"
_MOST_TEST_FILES = 500
_ANNOUNCED = re.compile(r"^revert\b|^\w+(\(.*\))?!:|\b(drop|remove)\w* (\S+ ){0,3}support\b", re.I | re.M)
_KEYWORDS = frozenset(keyword.kwlist)


async def probe(context: RunContext) -> ProbeResult:
    if is_announced(context.intent):
        return ProbeResult()
    return ProbeResult(cases=list(undone_fixes(context.snapshot, context.inputs.past.fixes)))


def is_announced(intent: Intent) -> bool:
    """Return whether the author reverts, or gives up an old interface and the fixes made for it."""
    return bool(intent.breaking or _ANNOUNCED.search(intent.text))


def undone_fixes(snapshot: Snapshot, fixes: Sequence[FixedLines]) -> Iterator[Case]:
    """Yield at most one case for each fix and file, and only the newest fix for a hunk."""
    hunks = [hunk for change in snapshot.changes if not is_test(change.path) for hunk in change.hunks]
    removed, added = [hunk.removed for hunk in hunks], [hunk.added for hunk in hunks]
    lost, gained = (set(only_in(removed, added)), set(only_in(added, removed))) if fixes else (set(), set())
    seen: set[tuple[str, str | Hunk]] = set()
    for fix in fixes:
        change = snapshot.change_at(fix.path)
        for hunk in change.hunks if change and change.old_path == fix.path and change.new_path else ():
            keys: set[tuple[str, str | Hunk]] = {(fix.path, fix.commit), (fix.path, hunk)}
            if change and seen.isdisjoint(keys) and _undoes(snapshot, change, hunk, fix, lost, gained):
                seen |= keys
                if not _is_still_tested(snapshot, fix):
                    yield _case(snapshot, change, hunk, fix)


def _undoes(
    snapshot: Snapshot,
    change: FileChange,
    hunk: Hunk,
    fix: FixedLines,
    lost: set[Phrase],
    gained: set[Phrase],
) -> bool:
    """Return whether the hunk takes the fix back. `lost` and `gained` are the whole change's phrases."""
    put_in, taken_out = _code(fix.added) - _code(fix.removed), _code(fix.removed) - _code(fix.added)
    if put_in.isdisjoint(_code(hunk.removed)) and taken_out.isdisjoint(_code(hunk.added)):
        return False
    before, after = outline_in(snapshot.base, fix.path), outline_in(snapshot.head, change.path)
    if alters_only_form(before, after, hunk):
        return False
    old, new = before.code(hunk.old_lines).split("\n"), after.code(hunk.new_lines).split("\n")
    removed, added = _code(old), _code(new)
    gone, back = put_in & (removed - added), taken_out & (added - removed)
    wrote, took = set(only_in([fix.added], [fix.removed])), set(only_in([fix.removed], [fix.added]))
    if gone and back:
        return _is_mostly_in(wrote, set(only_in([old], [new]))) or _is_mostly_in(took, gained)
    if put_in:
        is_undone = gone == put_in and _is_mostly_in(wrote, lost) and len(removed) > len(added)
    else:
        is_undone = back == taken_out and _is_mostly_in(took, gained) and len(added) > len(removed)
    # One side alone is weak evidence: such lines may stand anywhere, and go when their feature does.
    return is_undone and _is_still_needed(before, after, hunk, fix, wrote)


def _is_still_needed(
    before: Outline, after: Outline, hunk: Hunk, fix: FixedLines, wrote: set[Phrase]
) -> bool:
    """Return whether the fixed function still uses what the fix dealt with, and has nothing in its place."""
    own = _code(fix.added)
    fixed = [line for line, text in zip(hunk.old_lines, hunk.removed, strict=True) if tokens(text) in own]
    symbol: Symbol | None = before.symbol_at(fixed[0]) if fixed else after.symbol_at(hunk.new_start)
    if symbol and not (before.find(symbol.qualified) and after.find(symbol.qualified)):
        return False
    old, new = _code_of(before, symbol), _code_of(after, symbol)
    is_elsewhere = symbol and fix.symbol and fix.symbol not in names_in(" ".join([symbol.qualified, *old]))
    if is_elsewhere and len(telling_lines(fix.added)) < 2:
        return False
    dealt_with = _words(fix.added) & _words(line for line in old if tokens(line) not in own)
    marks = {phrase[0] for phrase in wrote if len(phrase) == 1} & _words(fix.added) - dealt_with
    is_reworded = bool(marks) and 2 * len(marks & _words(hunk.added)) >= len(marks)
    return dealt_with <= _words(new) and not is_reworded


def _is_still_tested(snapshot: Snapshot, fix: FixedLines) -> bool:
    """Return whether the fix's test is there and the change leaves it alone. If it fails, a check says so."""
    own = telling_lines(line for lines in fix.tests.values() for line in lines)
    if not own:
        return False
    on_base, on_head = (_standing(own, tree, fix) for tree in (snapshot.base, snapshot.head))
    return bool(on_head) and on_base <= on_head


def _standing(lines: set[Phrase], tree: Tree, fix: FixedLines) -> set[Phrase]:
    """Return those of the lines that the tree's tests have. They are sought further if their file is gone."""
    paths = list(fix.tests)
    if not all(path in tree for path in paths):
        languages = set(map(language_of, paths))
        paths = [path for path in tree.entries if is_test(path) and language_of(path) in languages]
    texts = (tree.text(path) or "" for path in paths[:_MOST_TEST_FILES])
    return lines & {tokens(line) for text in texts for line in split_lines(text)}


def _is_mostly_in(some: set[Phrase], others: set[Phrase]) -> bool:
    return 3 * len(some & others) > 2 * len(some)


def _code(lines: Iterable[str]) -> set[Phrase]:
    return set(map(tokens, lines)) - {()}


def _code_of(file: Outline, symbol: Symbol | None) -> list[str]:
    parts = [it.lines for it in file.find(symbol.qualified)] if symbol else [file.all_lines]
    return [line for lines in parts for line in file.code(lines).split("\n")]


def _words(lines: Iterable[str]) -> set[str]:
    return {token for line in lines for token in tokens(line) if token.isidentifier()} - _KEYWORDS


def _case(snapshot: Snapshot, change: FileChange, hunk: Hunk, fix: FixedLines) -> Case:
    place = place_at(snapshot, change.path, hunk.new_start if hunk.added else hunk.new_start - 1)
    claim = Claim(
        title=f"This undoes lines of {fix.commit[:12]}: {one_line(fix.title)}",
        path=change.path,
        line=place.line,
        explanation=f"The fault that it fixed may be back, and no test of that fix is left as it was. "
        f"See `git show {fix.commit[:12]}`.",
    )
    return Case(
        claim,
        BY,
        replace(place, anchor=digest(BY, fix.commit, fix.path)),
        Trial(TrialOutcome.UNTRIED, "it takes back an earlier fix, and comes with no proof of harm"),
        yields_to="intent",
        precedent=(fix.commit,),
    )
