"""Tell the differences that a change accounts for from those that should surprise its author."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pdks_verify.differential.difference import Difference, DifferenceKind
from pdks_verify.differential.echoes import differ_by_a_literal, repeats
from pdks_verify.differential.parts import Edit
from pdks_verify.differential.script import ChangedSymbol, Realism, Spot
from pdks_verify.intent import Intent

_GRAVITY = {
    DifferenceKind.HANG: 10,
    DifferenceKind.CRASH: 10,
    DifferenceKind.VALUE: 6,
    DifferenceKind.ACCEPTED: 4,
    DifferenceKind.OTHER_ERROR: 2,
}
_DOUBT = {Realism.REAL: 0, Realism.ALIKE: 1, Realism.UNUSUAL: 3, Realism.ODD: 7}
_LEAST_SURPRISE = 1
_MOST_OWN_READ = 40
_OPPOSITES = ({"longer", "shorter"}, {"more space", "less space"}, {"True", "False"}, {"true", "false"})
_WORD = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d]\w*")


@dataclass(frozen=True)
class Ranker:
    """Blames a difference on a changed line, and scores how much it should surprise the author."""

    changed_symbols: Sequence[ChangedSymbol]
    intent: Intent
    own: Sequence[Difference]
    unchanged: Counter[Spot]

    @property
    def meant(self) -> frozenset[Edit]:
        """Return the edits that the change's own tests show in their results."""
        values = [own for own in self.own if own.kind is DifferenceKind.VALUE][:_MOST_OWN_READ]
        return frozenset(part.edit for own in values for part in own.parts)

    def blamed(self, difference: Difference) -> tuple[ChangedSymbol, Spot] | None:
        """Return the edited line that raised, or else the one that scripts with no difference run least."""
        error = difference.after.error
        stack = error.frames if error else ()
        suspects = []
        for changed in self.changed_symbols:
            ran = difference.hits & changed.spots
            if ran and (not changed.old_spots or difference.old_hits & changed.old_spots):
                edited = ran & changed.edited
                spot = min(
                    edited, key=lambda it: (it not in stack, self.unchanged[it], it), default=changed.place
                )
                is_edited = bool(edited or difference.old_hits & changed.old_edited)
                strength = (not is_edited, changed.spots.isdisjoint(stack), changed.near in changed.spots)
                suspects.append((strength, self.unchanged[spot], spot, changed.symbol, changed))
        if not suspects:
            return None
        *_, spot, _, changed = min(suspects, key=lambda suspect: suspect[:4])
        return changed, changed.place if changed.is_at_place else spot

    def explanation(self, difference: Difference) -> str:
        """Return what makes the difference expected, or "" if nothing does."""
        blamed = self.blamed(difference)
        if blamed and self.intent.declares(blamed[0].symbol):
            return "its Behaviour-Change trailer"
        alike = [own.hits for own in self.own if self._is_like(difference, own)]
        if alike and self._branches(difference) <= frozenset().union(*alike):
            return "its own tests"
        error = difference.before.error
        if difference.kind is DifferenceKind.ACCEPTED and error and not error.is_deliberate:
            return "a crash that is gone"
        return "its message" if not self.intent.same_behaviour and self._is_announced(difference) else ""

    def surprise(self, difference: Difference) -> float:
        script, error = difference.pair.script, difference.after.error
        score: float = _GRAVITY[difference.kind] - _DOUBT[script.realism] - min(script.size / 300, 2)
        if (
            difference.kind is DifferenceKind.CRASH
            and error
            and error.is_deliberate
            and self._edited(error.frames[-1:])
        ):
            score -= 4
        if difference.kind is DifferenceKind.VALUE:
            if difference.dialect.is_nothing(difference.was):
                score -= 1
            elif difference.manner[1] != difference.manner[2]:
                score += 1
            if difference.dialect.is_field(difference.facet):
                score -= 2
            if difference.dialect.is_debug_text(difference.facet):
                score -= 2
        if any(own.manner == difference.manner for own in self.own):
            score -= 1.5
        return score

    def share_a_cause(self, one: Difference, other: Difference) -> bool:
        """Return whether one repair would most likely end both differences."""
        blamed, other_blamed = self.blamed(one), self.blamed(other)
        if not (blamed and other_blamed):
            return False
        is_same_line = blamed[1] == other_blamed[1]
        if is_same_line and not one.new_values.isdisjoint(other.new_values):
            return True
        if one.kind is not other.kind:
            return False
        if (
            is_same_line
            and one.kind is DifferenceKind.CRASH
            and self._edited(one.hits) == self._edited(other.hits)
        ):
            return True
        mine, theirs = (it.after.error or it.before.error for it in (one, other))
        if mine and theirs and mine.frames and mine.frames[-1:] == theirs.frames[-1:]:
            return is_same_line or mine.name == theirs.name
        if is_same_line and _gist(one.manner) == _gist(other.manner):
            return True
        if one.kind is not DifferenceKind.VALUE:
            return False
        lines, other_lines = self._edited(one.hits), self._edited(other.hits)
        if one.edit == other.edit and not lines.isdisjoint(other_lines):
            return True
        is_same_path = is_same_line and lines == other_lines
        return is_same_path and (_have_one_effect(one, other) or differ_by_a_literal(one, other))

    def is_a_surprise(self, difference: Difference) -> bool:
        """Return whether it is the change's doing, worth showing, and not accounted for."""
        is_shown = self.blamed(difference) and self.is_worth_showing(difference)
        return bool(is_shown) and not self.explanation(difference)

    def is_worth_showing(self, difference: Difference) -> bool:
        is_wording = all(difference.dialect.holds_an_error(side) for side in (difference.was, difference.now))
        return not is_wording and self.surprise(difference) >= _LEAST_SURPRISE

    def _branches(self, difference: Difference) -> set[Spot]:
        return {spot for it in self.changed_symbols for spot in it.edited_branches & difference.hits}

    def _edited(self, spots: Sequence[Spot] | frozenset[Spot]) -> set[Spot]:
        return {spot for changed in self.changed_symbols for spot in changed.edited.intersection(spots)}

    def _is_like(self, difference: Difference, own: Difference) -> bool:
        if difference.kind is DifferenceKind.ACCEPTED:
            return (
                own.kind in (DifferenceKind.ACCEPTED, DifferenceKind.VALUE)
                and self._edited(own.hits) >= self._edited(difference.hits)
            ) or own.manner == difference.manner
        mine, theirs = difference.after.error, own.after.error
        if mine:
            return theirs is not None and (mine.name, mine.frames[-1:]) == (theirs.name, theirs.frames[-1:])
        if self._edited(difference.hits) != self._edited(own.hits):
            return False
        lost, gained = own.edit
        is_same_edit = len(gained) > 2 and gained in difference.now and lost in difference.was
        is_only_measured = difference.dialect.is_size(difference.facet) and own.kind is DifferenceKind.VALUE
        return (
            is_only_measured
            or difference.manner == own.manner
            or (is_same_edit and gained not in difference.was)
            or (self._removed(difference) == self._removed(own) and repeats(difference, own))
        )

    def _removed(self, difference: Difference) -> set[Spot]:
        return {spot for it in self.changed_symbols for spot in it.old_edited & difference.old_hits}

    def _is_announced(self, difference: Difference) -> bool:
        """Return whether the message names the new exception, or both the old result and the new."""
        said = set(_WORD.findall(self.intent.text))
        error = difference.after.error
        if error:
            return error.is_deliberate and error.name in said
        was, now = (set(_WORD.findall(side)) for side in (difference.was, difference.now))
        return bool(now - was) and bool(was - now) and was ^ now <= said


def _have_one_effect(one: Difference, other: Difference) -> bool:
    """Return whether two results alter the same types, and not in opposite ways.

    An edit that is meant to add something often takes something else away by mistake.
    """
    return one.manner[1:3] == other.manner[1:3] and {one.manner[3], other.manner[3]} not in _OPPOSITES


def _gist(manner: tuple[str, ...]) -> tuple[str, ...]:
    """Return the manner with whole and fractional numbers treated alike."""
    return tuple("int" if it == "float" else it for it in manner) if manner[1] == manner[2] else manner


def most_telling(ranker: Ranker, differences: Sequence[Difference], count: int) -> list[Difference]:
    """Choose the most surprising, but another kind, function or test before more of the same."""
    waiting = [(ranker.surprise(it), it.manner, ranker.blamed(it), it) for it in differences]
    chosen: list[Difference] = []
    manners, symbols, seeds = Counter[object](), Counter[object](), set[tuple[str, ...]]()
    while waiting and len(chosen) < count:
        scores = [
            score
            - 2 * manners[manner]
            - symbols[blamed and blamed[0].symbol]
            - 2 * (it.pair.script.original in seeds)
            for score, manner, blamed, it in waiting
        ]
        _, manner, blamed, difference = waiting.pop(scores.index(max(scores)))
        manners[manner] += 1
        symbols[blamed and blamed[0].symbol] += 1
        seeds.update(filter(None, [difference.pair.script.original]))
        chosen.append(difference)
    return chosen
