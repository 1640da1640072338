"""Work out what a commit really changed, and how likely it is to record a fault."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain

from pdks_core.code_phrases import Phrase, only_in, phrases, telling_lines
from pdks_memory.precedent.history import PastChange

_SMALL, _BULK = 30, 600
"""Numbers of lines."""


class NetChange:
    """What a commit really changed: lines that it only moved or laid out anew cancel out."""

    def __init__(self, change: PastChange, is_test: Callable[[str], bool]) -> None:
        self.commit, self.edits = change.commit, change.edits
        self._has_test = any(map(is_test, change.commit.files))
        self._removed = [edit.removed for edit in change.all_edits]
        self._added = [edit.added for edit in change.all_edits]

    @cached_property
    def gained(self) -> set[Phrase]:
        return set(only_in(self._added, self._removed))

    @cached_property
    def lost(self) -> set[Phrase]:
        return set(only_in(self._removed, self._added))

    @cached_property
    def new_lines(self) -> set[Phrase]:
        return telling_lines(chain(*self._added)) - telling_lines(chain(*self._removed))

    @cached_property
    def size(self) -> int:
        """Return how many lines hold what it gained."""
        return sum(not self.gained.isdisjoint(phrases([line])) for run in self._added for line in run)

    @cached_property
    def is_a_renaming(self) -> bool:
        """Return whether it put one name for another in several lines, and did nothing else."""
        new, old = ([it for it in side if len(it) == 1] for side in (self.gained, self.lost))
        is_one_name = len(new) == len(old) == 1 and new[0][0].isidentifier() and old[0][0].isidentifier()
        return is_one_name and self.size > 1 and all(new[0][0] in phrase for phrase in self.gained)

    @cached_property
    def worth(self) -> float:
        """Return how likely it is to record a fault, from 0 to 1."""
        commit = self.commit
        if self.size > _BULK or ((commit.is_tidying or self.is_a_renaming) and not commit.tells_of_a_fault):
            return 0
        words = (
            0.9 if commit.is_fix else 0.75 if commit.tells_of_a_fault else 0.5 if self.may_be_a_fix else 0.4
        )
        spread = max(1, self.size / _SMALL) * max(1, len(commit.files) / 6)
        return float(min(1, words + 0.15 * self._has_test) / spread**0.4)

    @property
    def may_be_a_fix(self) -> bool:
        commit = self.commit
        if commit.is_a_feature or commit.is_tidying:
            return self._has_test and commit.tells_of_a_fault and self.size <= _SMALL / 3
        if commit.is_fix or commit.subject_tells_of_a_fault:
            return True
        return (commit.tells_of_a_fault or self._has_test) and self.size <= _SMALL / 2
