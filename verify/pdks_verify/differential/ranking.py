"""Tell the differences that a change accounts for from those that should surprise its author."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pdks_verify.differential.difference import Difference, DifferenceKind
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
_ERROR = re.compile(r"(Error|Exception)\(")
_WORD = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d]\w*")


@dataclass(frozen=True)
class Ranker:
    focuses: Sequence[ChangedSymbol]
    intent: Intent
    own: Sequence[Difference]
    unchanged: Counter[Spot]

    def accused(self, contrast: Difference) -> tuple[ChangedSymbol, Spot] | None:
        """The edited line that raised; else the one that scripts without a difference run least."""
        error = contrast.after.error
        stack = error.frames if error else ()
        suspects = []
        for focus in self.focuses:
            ran = contrast.hits & focus.spots
            if ran and (not focus.old_spots or contrast.old_hits & focus.old_spots):
                edited = ran & focus.edited
                spot = min(
                    edited, key=lambda it: (it not in stack, self.unchanged[it], it), default=focus.place
                )
                is_edited = bool(edited or contrast.old_hits & focus.old_edited)
                strength = (not is_edited, focus.spots.isdisjoint(stack), focus.near in focus.spots)
                suspects.append((strength, self.unchanged[spot], spot, focus.symbol, focus))
        if not suspects:
            return None
        *_, spot, _, focus = min(suspects, key=lambda suspect: suspect[:4])
        return focus, focus.place if focus.is_at_place else spot

    def account_for(self, contrast: Difference) -> str:
        """What makes the difference expected; empty if nothing does."""
        accused = self.accused(contrast)
        if accused and self.intent.declares(accused[0].symbol):
            return "its Behaviour-Change trailer"
        if any(self._is_like(contrast, own) for own in self.own):
            return "its own tests"
        error = contrast.before.error
        if contrast.kind is DifferenceKind.ACCEPTED and error and not error.is_deliberate:
            return "a crash that is gone"
        return "its message" if not self.intent.same_behaviour and self._is_announced(contrast) else ""

    def surprise(self, contrast: Difference) -> float:
        script, error = contrast.pair.script, contrast.after.error
        score: float = _GRAVITY[contrast.kind] - _DOUBT[script.realism] - min(script.size / 300, 2)
        if (
            contrast.kind is DifferenceKind.CRASH
            and error
            and error.is_deliberate
            and self._edited(error.frames[-1:])
        ):
            score -= 4
        if contrast.kind is DifferenceKind.VALUE:
            score += contrast.manner[1] != contrast.manner[2]
            score -= 2 * ("." in contrast.facet.rstrip(")") and not contrast.facet.endswith(")"))
            score -= 2 * contrast.facet.startswith("repr")
        return score - 1.5 * any(own.manner == contrast.manner for own in self.own)

    def is_worth_showing(self, contrast: Difference) -> bool:
        is_wording = all(_ERROR.search(side) for side in (contrast.was, contrast.now))
        return not is_wording and self.surprise(contrast) >= _LEAST_SURPRISE

    def _edited(self, spots: Sequence[Spot] | frozenset[Spot]) -> set[Spot]:
        return {spot for focus in self.focuses for spot in focus.edited.intersection(spots)}

    def _is_like(self, contrast: Difference, own: Difference) -> bool:
        if contrast.kind is DifferenceKind.ACCEPTED:
            return (
                own.kind in (DifferenceKind.ACCEPTED, DifferenceKind.VALUE)
                and self._edited(own.hits) >= self._edited(contrast.hits)
            ) or own.manner == contrast.manner
        mine, theirs = contrast.after.error, own.after.error
        if mine:
            return theirs is not None and (mine.name, mine.frames[-1:]) == (theirs.name, theirs.frames[-1:])
        if self._edited(contrast.hits) != self._edited(own.hits):
            return False
        lost, gained = own.edit
        is_same_edit = len(gained) > 2 and gained in contrast.now and lost in contrast.was
        is_only_measured = contrast.facet.startswith("len(") and own.kind is DifferenceKind.VALUE
        return (
            is_only_measured or contrast.manner == own.manner or (is_same_edit and gained not in contrast.was)
        )

    def _is_announced(self, contrast: Difference) -> bool:
        """The message names the new exception, or both the old result and the new."""
        said = set(_WORD.findall(self.intent.text))
        error = contrast.after.error
        if error:
            return error.is_deliberate and error.name in said
        was, now = (set(_WORD.findall(side)) for side in (contrast.was, contrast.now))
        return bool(now - was) and bool(was - now) and was ^ now <= said


def most_telling(judge: Ranker, contrasts: Sequence[Difference], count: int) -> list[Difference]:
    """The most surprising first, but another kind or another function before more of the same."""
    waiting = [(judge.surprise(it), it.manner, judge.accused(it), it) for it in contrasts]
    chosen: list[Difference] = []
    manners, symbols = Counter[object](), Counter[object]()
    while waiting and len(chosen) < count:
        scores = [
            score - 2 * manners[manner] - symbols[accused and accused[0].symbol]
            for score, manner, accused, _ in waiting
        ]
        _, manner, accused, contrast = waiting.pop(scores.index(max(scores)))
        manners[manner] += 1
        symbols[accused and accused[0].symbol] += 1
        chosen.append(contrast)
    return chosen
