"""Work out which changed code a search really exercised."""

from collections.abc import Iterable

from pdks_verify.differential.script import OUT_OF_TIME, ChangedSymbol, Observation, Pair, Spot
from pdks_verify.trial.failures import is_absent_api


def compared_spots(pair: Pair) -> set[Spot]:
    """Return the lines of head that ran in steps whose results on the two sides could be compared."""
    spots: set[Spot] = set()
    for before, after in zip(pair.base.seen, pair.head.seen, strict=False):
        if _is_comparable(before, after):
            spots.update(after.hits)
        if before.error or after.error:
            break
    return spots


def with_definitions(spots: set[Spot], changed_symbols: Iterable[ChangedSymbol]) -> set[Spot]:
    """Add what ran at import for the sake of these lines: a function's heading, and the data that it uses."""
    found = set(spots)
    for changed in changed_symbols:
        if ran := spots & changed.spots:
            first = min(ran)
            found.update(spot for spot in changed.spots if spot < first)
            if changed.is_at_place and not spots.isdisjoint(changed.edited):
                found.add(changed.place)
    return found


def _is_comparable(before: Observation, after: Observation) -> bool:
    """Return whether the two results of a step can be compared.

    A call that crashes on both sides was most likely given nonsense, and new code has no other side.
    """
    error = before.error
    if error is None or error.is_deliberate:
        return True
    is_new_code = is_absent_api(f"{error.name}: {error.message}")
    return after.error is None and error.name != OUT_OF_TIME and not is_new_code
