"""Decide which earlier commits bear on the changed lines, and why."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from pdks_core.code_phrases import Phrase, only_in, phrases, telling_lines, tokens, tokens_of
from pdks_memory.precedent.commits import PastCommit
from pdks_memory.precedent.edits import CommitEdit, defined_in
from pdks_memory.precedent.history import PastChange
from pdks_memory.precedent.net_change import NetChange

_NEAR = 12
"""A number of lines."""
_LEAST_WEIGHT, _LEAST_SCORE, _SHARE_OF_THE_BEST = 1.5, 0.4, 0.2
_MOST_COMMITS, _MOST_NEARBY = 4, 3


@dataclass(frozen=True)
class ChangedPlace:
    """A function of base that a change edits or imitates, or lines outside any function."""

    path: str
    symbol: str
    """Qualified, or empty outside a function."""
    lines: Mapping[int, str]
    """Its code on base, by line number."""
    file: Sequence[str]
    at: Sequence[int] = ()
    removed: Sequence[str] = ()
    added: Sequence[str] = ()
    imitated_by: str = ""
    """The new function that resembles it, and whose lines are `added`."""

    @cached_property
    def telling(self) -> set[Phrase]:
        return telling_lines(self.lines.values())


@dataclass(frozen=True)
class CloseCommit:
    """A commit that bears on a change."""

    commit: PastCommit
    path: str
    why: str
    score: float
    is_on_the_lines: bool


def close_commits(
    places: Sequence[ChangedPlace],
    history: Sequence[PastChange],
    is_test: Callable[[str], bool],
    others: Iterable[CloseCommit],
) -> list[CloseCommit]:
    """Return the few commits that a reviewer of these places should know, the closest first.

    `others`, which were found in other ways, compete with those of `history`.
    """
    removed, added = [place.removed for place in places], [place.added for place in places]
    lost, gained = set(only_in(removed, added)), set(only_in(added, removed))
    moved = set(map(tokens, chain(*added)))
    files = {path: _File(lines) for path, lines in {place.path: place.file for place in places}.items()}
    # Where only the layout changes, there is nothing to review.
    altered = [it for it in places if tokens_of(it.removed) != tokens_of(it.added) or it.removed == it.added]
    judges = [_Judge(place, files[place.path], lost, gained, moved) for place in altered]
    found = list(others)
    for change in history:
        if not change.commit.says_nothing:
            past = NetChange(change, is_test)
            links = (link for judge in judges for link in judge.links(past))
            found += sorted(links, key=lambda link: -link.score)[:1]
    found.sort(key=lambda link: -link.score)
    least = max(_LEAST_SCORE, _SHARE_OF_THE_BEST * found[0].score) if found else 0
    surplus = [link for link in found if not link.is_on_the_lines][_MOST_NEARBY:]
    kept: dict[str, CloseCommit] = {}
    for link in found:
        if link.score >= least and link not in surplus:
            # A commit that was picked onto another branch and merged back is there twice.
            kept.setdefault(link.commit.message, link)
    return list(kept.values())[:_MOST_COMMITS]


class _File:
    """A file of base, which tells how rare a phrase, a line or a name is."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._phrases = phrases(lines)
        self.lines = Counter(map(tokens, lines))
        self.definitions = Counter(map(defined_in, lines))

    def weigh(self, some: Iterable[Phrase]) -> float:
        return math.fsum(1 / max(1, self._phrases[phrase]) ** 0.5 for phrase in some)


class _Judge:
    """Relates commits to one place."""

    def __init__(
        self, place: ChangedPlace, file: _File, lost: set[Phrase], gained: set[Phrase], moved: set[Phrase]
    ) -> None:
        self._place, self._file = place, file
        self._written = set(phrases(place.added))
        self._lost, self._gained = lost & set(phrases(place.removed)), gained & self._written
        removed = {line: set(phrases([line])) for line in place.removed}
        self._altered = {
            line: own
            for line, own in removed.items()
            if own & self._lost or (self._gained and tokens(line) not in moved)
        }
        self._words = {phrase for phrase in phrases([*place.removed, *place.added]) if len(phrase) == 1}
        self._own_lines = {line for line in place.telling if file.lines[line] == 1}
        self._new_lines = telling_lines(place.added) - set(file.lines)
        names = {place.symbol.rpartition(".")[2], *map(defined_in, place.lines.values())}
        self._names = names - {""} if place.symbol else set()
        self._lines = {number: set(phrases([line])) for number, line in place.lines.items()}

    def links(self, past: NetChange) -> Iterator[CloseCommit]:
        path = self._place.path
        edits = past.edits.get(path, [])
        here = list(filter(self._is_here, edits))
        again = [edit for edit in edits if not self._new_lines.isdisjoint(map(tokens, edit.removed))]
        if not (here or again) or not past.worth:
            return
        wrote = past.gained & set(phrases(line for edit in here for line in edit.added))
        took = past.lost & set(phrases(line for edit in (*here, *again) for line in edit.removed))
        if found := self._on_the_lines(past, wrote, took, [*here, *again]):
            yield CloseCommit(past.commit, path, found[1], found[0] * past.worth, is_on_the_lines=True)
        if (
            here
            and self._place.symbol
            and past.may_be_a_fix
            and (found := self._nearby(past, here, wrote, took))
        ):
            yield CloseCommit(past.commit, path, found[1], found[0] * past.worth, is_on_the_lines=False)

    def _on_the_lines(
        self, past: NetChange, wrote: set[Phrase], took: set[Phrase], edits: Sequence[CommitEdit]
    ) -> tuple[float, str] | None:
        """Return how much of the commit the change takes back, with the reason to give."""
        place, weigh = self._place, self._file.weigh
        restored = self._share(took & self._gained, took)
        is_restored = restored > 0.5 and past.may_be_a_fix and weigh(wrote & self._gained) <= weigh(wrote) / 2
        if written := [line for line in self._altered if self._has_written(past, wrote, line)]:
            # A rewrite alters many commits' lines. The one that matters is the one whose words are gone.
            words = {phrase for phrase in wrote if len(phrase) == 1} or wrote
            vanished = weigh(words & self._lost - self._written) / weigh(words)
            undone = self._share(wrote & self._lost, wrote)
            line = max(written, key=lambda line: weigh(wrote & self._lost & self._altered[line]))
            where = place.symbol or place.path
            why = f"It wrote `{line.strip()}` in {where}, which this change removes or alters"
            back = ", and took out code that this change puts back." if is_restored else "."
            # A line that the file has many times may well be another commit's.
            copies = max(1, min(self._file.lines[tokens(it)] for it in written) - 1)
            return (0.8 + 1.5 * (undone + vanished) + 2 * restored) / copies**0.25, why + back
        if is_restored:
            line = max(place.added, key=lambda line: weigh(took & set(phrases([line]))))
            own, old = set(phrases([line])), set(phrases(it for edit in edits for it in edit.removed))
            sureness = min(1, 2 * self._share(own & old, own), weigh(took & self._gained) / 3)
            why = f"It took out code like `{line.strip()}`, which this change adds."
            return (0.5 + 2 * restored) * sureness, why
        return None

    def _nearby(
        self, past: NetChange, edits: Sequence[CommitEdit], wrote: set[Phrase], took: set[Phrase]
    ) -> tuple[float, str] | None:
        """Return how near a fix that still stands is to the change, with the reason to give."""
        place, weigh = self._place, self._file.weigh
        standing = [number for number, own in self._lines.items() if self._share(own & wrote, own) > 0.3]
        touched = set(phrases(line for edit in edits for line in (*edit.removed, *edit.added)))
        shared = min(1, weigh(touched & self._words) / 3)
        did = f"It {'mended' if past.commit.tells_of_a_fault else 'made a tested change to'} {place.symbol}"
        if place.imitated_by:
            is_lacking = standing and weigh(wrote & self._written) < 0.6 * weigh(wrote)
            why = f"{did}. The new {place.imitated_by} resembles that, but lacks its lines."
            return (0.7 + shared / 2, why) if is_lacking else None
        if not standing and (wrote or not took):
            return None
        distance = min((abs(line - at) for line in standing for at in place.at), default=2 * _NEAR)
        return 0.1 + (_NEAR / (_NEAR + distance) + shared) / 2, f"{did}, which this change edits."

    def _has_written(self, past: NetChange, wrote: set[Phrase], line: str) -> bool:
        """Return whether the commit wrote most of a removed line, or mostly what the line loses.

        For a fix, a part is enough.
        """
        own = self._altered[line]
        taken_back = self._share(own & wrote & self._lost, wrote)
        if past.may_be_a_fix and own & wrote and (taken_back or tokens(line) in past.new_lines):
            return True
        return max(taken_back, self._share(own & wrote, own)) > 0.5

    def _is_here(self, edit: CommitEdit) -> bool:
        if not self._own_lines.isdisjoint(map(tokens, edit.added)):
            return True
        if not self._place.symbol:
            # In a table, rows look alike, so it takes most of a removed row.
            added = set(phrases(edit.added)) if self._altered else set()
            return any(self._share(own & added, own) > 0.7 for own in self._altered.values())
        if edit.symbol not in self._names:
            return False
        # Several classes may have a method of this name.
        is_only_one = self._file.definitions[edit.symbol] <= 1
        return is_only_one or not self._place.telling.isdisjoint(map(tokens, edit.added))

    def _share(self, part: set[Phrase], whole: set[Phrase]) -> float:
        """Return the part's share of the whole, or 0 if it is so slight that it may be chance."""
        weight, total = self._file.weigh(part), self._file.weigh(whole)
        return weight / total if weight and weight >= min(_LEAST_WEIGHT, total) else 0
