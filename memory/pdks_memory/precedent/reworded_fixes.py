"""Find the fixes whose lines later commits reworded into lines that a change removes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import chain
from typing import NamedTuple

from pdks_core.code_phrases import Phrase, telling_lines, tokens, tokens_of
from pdks_memory.precedent.closeness import ChangedPlace, CloseCommit
from pdks_memory.precedent.history import PastChange
from pdks_memory.precedent.net_change import NetChange

_LINES_OF_A_REWORDING, _LEAST_LIKENESS, _SCORE = 30, 0.5, 1.3


class _Heir(NamedTuple):
    """The removed line that an older one became."""

    path: str
    line: str


def reworded_fixes(
    places: Sequence[ChangedPlace], history: Sequence[PastChange], is_test: Callable[[str], bool]
) -> Iterator[CloseCommit]:
    """Trace the lines that the change drops back through `history`, which is newest first."""
    standing = telling_lines(chain(*{place.path: place.file for place in places}.values()))
    heirs = dict(_dropped(places))
    for change in history:
        past = NetChange(change, is_test)
        written = {line: heirs.pop(line) for line in sorted(past.new_lines & heirs.keys())}
        reworded = [heir for line, heir in written.items() if line not in standing]
        is_a_fix = bool(reworded) and past.may_be_a_fix and not past.commit.says_nothing
        if is_a_fix and 2 * len(written) >= len(past.new_lines):
            why = f"It wrote what later became `{reworded[0].line}`, which this change removes."
            yield CloseCommit(past.commit, reworded[0].path, why, _SCORE * past.worth, is_on_the_lines=True)
        if written:
            heirs = {old: heir for old, heir in _forebears(change, written) if old not in standing} | heirs


def _dropped(places: Sequence[ChangedPlace]) -> Iterator[tuple[Phrase, _Heir]]:
    """Yield the removed lines of which a third of the words, or more, are on no added line."""
    kept = set(tokens_of(line for place in places for line in place.added))
    for place in places:
        for line in place.removed:
            words = {token for token in tokens(line) if token.isidentifier()}
            if 3 * len(words - kept) >= len(words) > 0:
                yield tokens(line), _Heir(place.path, line.strip())


def _forebears(change: PastChange, written: Mapping[Phrase, _Heir]) -> Iterator[tuple[Phrase, _Heir]]:
    """Yield, for each written line, the most similar one that the commit removed, if any is much like it."""
    everywhere = telling_lines(line for edit in change.all_edits for line in edit.removed)
    for edit in change.all_edits:
        olds = everywhere if len(everywhere) <= _LINES_OF_A_REWORDING else telling_lines(edit.removed)
        if 0 < len(olds) <= _LINES_OF_A_REWORDING:
            for new in sorted(telling_lines(edit.added) & written.keys()):
                likeness, old = max((SequenceMatcher(None, old, new).ratio(), old) for old in olds)
                if likeness >= _LEAST_LIKENESS:
                    yield old, written[new]
