"""Tell where a result only hands back a value of the input, so that the value itself plays no part."""

from pdks_verify.differential.abridging import Place, values_by_place
from pdks_verify.differential.difference import Difference, DifferenceKind

_EMPTY = ("0", "-0", "0.0", '""', 'b""', "[]", "()", "{}", "false", "False", "None")


def differ_by_a_literal(one: Difference, other: Difference) -> bool:
    """Return whether, on each side, the two give one result or hand back the same argument."""
    if not _are_comparable(one, other):
        return False
    return _match(one, one.was, other, other.was) and _match(one, one.now, other, other.now)


def repeats(difference: Difference, own: Difference) -> bool:
    """Return whether head hands back the argument that it does in this test, and only the value is another.

    An empty value is a boundary. It counts only where base gave nothing even for an ordinary one.
    """
    if not _are_comparable(difference, own) or _is_empty(own, own.now):
        return False
    if _places(difference, difference.now).isdisjoint(_places(own, own.now)):
        return False
    is_as_before = _match(difference, difference.was, own, own.was)
    if not (own.dialect.is_nothing(own.was) or own.was == "None"):
        return is_as_before and not _is_empty(difference, difference.now)
    # The argument that the test leaves out may be what stands in for nothing.
    given = {place for place, _ in values_by_place(own.pair.script.steps)}
    return is_as_before or bool(_places(difference, difference.was) - given)


def _are_comparable(one: Difference, other: Difference) -> bool:
    return one.kind is other.kind is DifferenceKind.VALUE and one.facet == other.facet


def _match(one: Difference, result: str, other: Difference, other_result: str) -> bool:
    return result == other_result or not _places(one, result).isdisjoint(_places(other, other_result))


def _places(difference: Difference, result: str) -> set[Place]:
    values, wanted = values_by_place(difference.pair.script.steps), _plain(result)
    return {place for place, value in values if _plain(value) == wanted}


def _is_empty(difference: Difference, result: str) -> bool:
    return _plain(result) in _EMPTY or difference.dialect.is_nothing(result)


def _plain(literal: str) -> str:
    return "".join(literal.replace("'", '"').split())
