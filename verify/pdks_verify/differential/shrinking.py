"""Make a difference as small as it can be, and make sure that it is one."""

from collections.abc import Callable
from itertools import islice

from pdks_verify.differential.difference import Difference, DifferenceKind, contrast_of
from pdks_verify.differential.script import Pair, SearchLanguage
from pdks_verify.differential.workers import QUICK_SECONDS, Workers

_AT_ONCE = 12
_MOST_TRIES, _MOST_TRIES_OF_A_HANG = 240, 24
_REPEATS = 3
_PATIENT_SECONDS = 1.5
_BRISK_SECONDS = 0.05


async def shrink(
    language: SearchLanguage,
    workers: Workers,
    contrast: Difference,
    is_as_good: Callable[[Difference], bool],
    *,
    alone: bool = False,
) -> Difference:
    """Return the smallest input with the same difference that the author's word covers if it covers this."""
    tried, is_covered = {contrast.pair.script.steps}, language.is_covered(contrast.pair.script)
    while len(tried) < (_MOST_TRIES_OF_A_HANG if contrast.kind is DifferenceKind.HANG else _MOST_TRIES):
        size = contrast.pair.script.size
        fresh = {
            it.steps: it for it in language.simpler(contrast) if it.size < size and it.steps not in tried
        }
        by_size = sorted(fresh.values(), key=lambda script: script.size)
        scripts = list(islice((it for it in by_size if language.is_covered(it) == is_covered), _AT_ONCE))
        if not scripts:
            break
        tried.update(script.steps for script in scripts)
        smaller = filter(None, map(contrast_of, await workers.compare(scripts, alone=alone)))
        contrast = next((it for it in smaller if it.manner == contrast.manner and is_as_good(it)), contrast)
    return contrast


async def with_its_history(
    language: SearchLanguage, workers: Workers, contrast: Difference
) -> Difference | None:
    """A difference that a fresh process lacks may come from what an earlier call left behind."""
    script = contrast.pair.script
    firsts = sorted({script, *contrast.pair.earlier}, key=lambda it: (it.realism, it.size, it.steps))
    scripts = [script, *(it for first in firsts for it in language.joined(first, script))]
    again = filter(None, map(contrast_of, await workers.compare(scripts, alone=True)))
    found = next((it for it in again if (it.was, it.facet) == (contrast.was, contrast.facet)), None)
    return found if found and await is_steady(workers, found) else None


async def is_steady(workers: Workers, contrast: Difference) -> bool:
    """In fresh processes and under another hash seed, base gives what it gave, and head never does."""
    script, is_hang = contrast.pair.script, contrast.kind is DifferenceKind.HANG
    seconds = _PATIENT_SECONDS if is_hang else 4 * QUICK_SECONDS
    pairs = await workers.compare([script] * (1 if is_hang else _REPEATS), seconds=seconds, alone=True)
    if is_hang and pairs[0].base.seconds > _BRISK_SECONDS:
        return False
    pairs += [
        Pair(script, base, pairs[0].head) for base in await workers.base_again([script] * _REPEATS, seconds)
    ]
    return all(
        again is not None
        and (again.index, again.facet, again.was) == (contrast.index, contrast.facet, contrast.was)
        for again in map(contrast_of, pairs)
    )
