"""Make a difference as small as it can be, and make sure that it is one."""

from collections.abc import Callable, Iterator
from itertools import islice

from pdks_verify.differential.difference import Difference, DifferenceKind, difference_of
from pdks_verify.differential.language import SearchLanguage
from pdks_verify.differential.script import Pair
from pdks_verify.differential.workers import QUICK_SECONDS, Workers

_AT_ONCE = 12
_MOST_TRIES, _MOST_TRIES_OF_A_HANG = 240, 24
_REPEATS = 3
_PATIENT_SECONDS = 1.5
_BRISK_SECONDS = 0.05


async def shrink(
    language: SearchLanguage,
    workers: Workers,
    difference: Difference,
    is_as_good: Callable[[Difference], bool],
    *,
    alone: bool = False,
) -> Difference:
    """Return the smallest input with the same difference that the author's word covers if it covers this."""
    tried, is_covered = {difference.pair.script.steps}, language.is_covered(difference.pair.script)
    while len(tried) < (_MOST_TRIES_OF_A_HANG if difference.kind is DifferenceKind.HANG else _MOST_TRIES):
        size = difference.pair.script.size
        fresh = {
            it.steps: it for it in language.simpler(difference) if it.size < size and it.steps not in tried
        }
        by_size = sorted(fresh.values(), key=lambda script: script.size)
        scripts = list(islice((it for it in by_size if language.is_covered(it) == is_covered), _AT_ONCE))
        if not scripts:
            break
        tried.update(script.steps for script in scripts)
        smaller = _differences(await workers.compare(scripts, alone=alone), language)
        difference = next(
            (it for it in smaller if it.manner == difference.manner and is_as_good(it)), difference
        )
    return difference


async def with_its_history(
    language: SearchLanguage, workers: Workers, difference: Difference
) -> Difference | None:
    """Return the difference with the earlier script that it depends on, if there is one.

    A difference that a fresh process lacks may come from what an earlier call left behind.
    """
    script = difference.pair.script
    firsts = sorted({script, *difference.pair.earlier}, key=lambda it: (it.realism, it.size, it.steps))
    scripts = [script, *(it for first in firsts for it in language.joined(first, script))]
    again = _differences(await workers.compare(scripts, alone=True), language)
    found = next((it for it in again if (it.was, it.facet) == (difference.was, difference.facet)), None)
    return found if found and await is_steady(workers, found) else None


async def is_steady(workers: Workers, difference: Difference) -> bool:
    """Return whether the difference can be repeated.

    In fresh processes and under another hash seed, base gives what it gave, and head never does.
    """
    script, is_hang = difference.pair.script, difference.kind is DifferenceKind.HANG
    seconds = _PATIENT_SECONDS if is_hang else 4 * QUICK_SECONDS
    pairs = await workers.compare([script] * (1 if is_hang else _REPEATS), seconds=seconds, alone=True)
    if is_hang and pairs[0].base.seconds > _BRISK_SECONDS:
        return False
    pairs += [
        Pair(script, base, pairs[0].head) for base in await workers.base_again([script] * _REPEATS, seconds)
    ]
    return all(
        again is not None
        and (again.index, again.facet, again.was) == (difference.index, difference.facet, difference.was)
        for again in (difference_of(pair, difference.dialect) for pair in pairs)
    )


def _differences(pairs: list[Pair], language: SearchLanguage) -> Iterator[Difference]:
    return filter(None, (difference_of(pair, language.dialect) for pair in pairs))
