"""Where two runs of one script part ways."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from pdks_verify.differential.abridging import Abridger, common_start
from pdks_verify.differential.dialect import Dialect
from pdks_verify.differential.parts import DifferingPart, Edit, least_meant, parts_of
from pdks_verify.differential.script import OUT_OF_TIME, Observation, Pair, Raised, Spot
from pdks_verify.trial.failures import is_absent_api, is_signature_error

PRINTED = "printed"
_NO_LITERAL = ("<", "!")


class DifferenceKind(StrEnum):
    """The ways in which head can differ from base."""

    HANG = "hang"
    CRASH = "crash"
    VALUE = "value"
    ACCEPTED = "accepted"
    """Base raised, and head does not."""
    OTHER_ERROR = "other error"


@dataclass(frozen=True)
class Difference:
    """The step at which two runs of one script differ, and what each side gave."""

    dialect: Dialect
    pair: Pair
    index: int
    kind: DifferenceKind
    facet: str
    was: str
    now: str
    meant: frozenset[Edit] = frozenset()
    """The edits that the change's own tests show in their results."""

    @property
    def before(self) -> Observation:
        return self.pair.base.seen[self.index]

    @property
    def after(self) -> Observation:
        return self.pair.head.seen[self.index]

    @cached_property
    def hits(self) -> frozenset[Spot]:
        return frozenset(spot for seen in self.pair.head.seen[: self.index + 1] for spot in seen.hits)

    @cached_property
    def old_hits(self) -> frozenset[Spot]:
        return frozenset(spot for seen in self.pair.base.seen[: self.index + 1] for spot in seen.hits)

    @cached_property
    def edit(self) -> tuple[str, str]:
        """Return what the result lost, and what it gained."""
        _, lost, gained = differing_parts(self.was, self.now)
        return lost.strip(), gained.strip()

    @cached_property
    def new_values(self) -> set[str]:
        """Return the values that the search put into the input."""
        return Abridger(self.pair.script.original).new_values(self.pair.script.steps)

    @cached_property
    def parts(self) -> list[DifferingPart]:
        return parts_of(self.was, self.now, self.dialect)

    @cached_property
    def part(self) -> DifferingPart:
        """Return the one part that a proof should assert, so that it passes once the fault is fixed."""
        return least_meant(self.parts, self.meant)

    @cached_property
    def manner(self) -> tuple[str, ...]:
        """Return what stays the same while the input shrinks."""
        if self.kind is not DifferenceKind.VALUE:
            return self.kind, *(side if side.startswith("!") else "" for side in (self.was, self.now))
        was, now = self.dialect.shape(self.was), self.dialect.shape(self.now)
        return (
            self.kind,
            was,
            now,
            _direction(self.dialect, self.was, self.now) if was == now else _truth(self.was, was),
        )


def difference_of(pair: Pair, dialect: Dialect) -> Difference | None:
    """Return the difference that a pair of runs shows, if any.

    An exception counts before a value, and a step's own result before a variable's.
    """
    found = list(_differences(pair, dialect))
    grave = (each for each in found if each.kind in (DifferenceKind.CRASH, DifferenceKind.HANG))
    return next(grave, found[0] if found else None)


def _differences(pair: Pair, dialect: Dialect) -> Iterator[Difference]:
    for index, (before, after) in enumerate(zip(pair.base.seen, pair.head.seen, strict=False)):
        if before.variable != after.variable or (before.error and before.error.name == OUT_OF_TIME):
            return
        if bool(before.error) != bool(after.error) and _is_own_lookup(before.error or after.error, dialect):
            if index + 1 < len(pair.script.steps):
                return
            continue
        if before.error or after.error:
            # A step that fails on both sides cannot stand in a test, so the script ends here either way.
            if kind := _kind_of_error(before.error, after.error, dialect):
                facet = after.reader if before.reader == "§" else before.reader
                yield Difference(dialect, pair, index, kind, facet, _gist(before), _gist(after))
            return
        if any(map(is_signature_error, before.facets.values())):
            # Base caught the complaint about a parameter that is new.
            return
        yield from (
            Difference(dialect, pair, index, *each) for each in _differing_facets(before, after, dialect)
        )


def _is_own_lookup(error: Raised | None, dialect: Dialect) -> bool:
    """Return whether the script itself picked a missing item, which the container shows better."""
    return error is not None and not error.frames and dialect.is_missing_item(error)


def _kind_of_error(before: Raised | None, after: Raised | None, dialect: Dialect) -> DifferenceKind | None:
    if any(it and not it.frames and is_absent_api(f"{it.name}: {it.message}") for it in (before, after)):
        return None
    if any(it and it.is_in_script and dialect.is_unbound_name(it) for it in (before, after)):
        return None
    if before is None:
        return DifferenceKind.HANG if after and after.name == OUT_OF_TIME else DifferenceKind.CRASH
    if after is None:
        is_new_feature = is_absent_api(f"{before.name}: {before.message}")
        return None if is_new_feature else DifferenceKind.ACCEPTED
    if after.name == OUT_OF_TIME:
        return DifferenceKind.HANG if before.is_deliberate else None
    is_still_caught = before.name in (name.rpartition(".")[2] for name in after.family)
    return DifferenceKind.OTHER_ERROR if before.is_deliberate and not is_still_caught else None


def _gist(seen: Observation) -> str:
    if seen.error:
        return f"!{seen.error.name}"
    return next(iter(seen.facets.values()), "")


def _differing_facets(
    before: Observation, after: Observation, dialect: Dialect
) -> Iterator[tuple[DifferenceKind, str, str, str]]:
    for facet, was in before.facets.items():
        # Where an object gave way to a plain value, that value stands against each of its facets.
        plain = _gist(after)
        is_comparable = not plain.startswith("<") and before.reader == after.reader
        is_size = dialect.is_size(facet) and dialect.has_size(plain)
        now = after.facets.get(facet, plain if is_comparable and not is_size else was)
        is_promise = not (was.startswith(_NO_LITERAL) or dialect.is_opaque(was))
        if is_promise and not dialect.are_alike(was, now):
            yield DifferenceKind.CRASH if now.startswith("!") else DifferenceKind.VALUE, facet, was, now
    if before.printed != after.printed and before.printed[0] != "<":
        yield DifferenceKind.VALUE, PRINTED, before.printed, after.printed


def differing_parts(was: str, now: str) -> tuple[int, str, str]:
    """Return where two texts start to differ, and each without their common start and end."""
    start = common_start(was, now)
    end = common_start(was[start:][::-1], now[start:][::-1])
    return start, was[start : len(was) - end], now[start : len(now) - end]


def _truth(shown: str, shape: str) -> str:
    return shown if shape == "bool" else ""


def _direction(dialect: Dialect, was: str, now: str) -> str:
    shape = dialect.shape(was)
    if shape in ("int", "float"):
        return ""
    if shape == "bool":
        return now
    if "".join(was.split()) == "".join(now.split()):
        return "more space" if len(now) > len(was) else "less space"
    if was.lower() == now.lower():
        return "case"
    old, new = (set(dialect.items(it) or ()) for it in (was, now))
    if old and new and (old < new or old > new):
        return "longer" if old < new else "shorter"
    _, lost, gained = differing_parts(was, now)
    return "replaced" if lost and gained else "longer" if gained else "shorter"
