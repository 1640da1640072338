"""Evaluate the relations, and the heads that combine two pipelines. A relation returns what offends it."""

from __future__ import annotations

from pdks_covenant.rules.items import Origin
from pdks_covenant.rules.values import UNDEFINED, identity, order_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from typing import Any

    from pdks_covenant.rules.items import Item, Items

    Offender = tuple[Item, str | None, Any]
    """The item, its side under `equal`, and its old value under `unchanged`."""


def operands(step: dict[str, Any]) -> list[str]:
    """Return the pipelines that a head or a relation names."""
    other = step.get("notIn") or step.get("in") or step.get("requires")
    return (
        list(step["of"]) if isinstance(step["of"], list) else [step["of"], other] if other else [step["of"]]
    )


def _lacking_value(given: Items, other: Items) -> list[Item]:
    return [item for item in given.items if identity(item[1]) not in other.values]


def _lacking_key(given: Items, other: Items) -> list[Item]:
    return [item for item in given.items if item[0] not in other.keys]


def _out_of_order(given: Items, strict: bool) -> list[Item]:
    keys = order_keys([item[1] for item in given.items])
    pairs = zip(keys, keys[1:], given.items[1:], strict=False)
    return [item for earlier, later, item in pairs if later < earlier or (strict and later == earlier)]


def offenders(relation: dict[str, Any], given: list[Items]) -> list[Offender]:
    first, last = given[0], given[-1]
    match relation["op"]:
        case "equal":
            sides = (("left", _lacking_value(first, last)), ("right", _lacking_value(last, first)))
            return [(item, side, UNDEFINED) for side, items in sides for item in items]
        case "unchanged":
            old = {key: value for key, value, _, _ in first.items}
            shared = (item for item in last.items if item[0] in old)
            return [
                (item, None, old[item[0]]) for item in shared if identity(item[1]) != identity(old[item[0]])
            ]
        case "nonEmpty":
            found: list[Item] = [] if first.items else [(relation["of"], None, Origin(""), None)]
        case "subset":
            found = _lacking_value(first, last)
        case "implies":
            found = _lacking_key(first, last)
        case "ordered":
            found = _out_of_order(first, relation.get("strict", False))
        case _:
            found = first.items
    return [(item, None, UNDEFINED) for item in found]


def combine(head: dict[str, Any], first: Items, second: Items, is_new: Callable[[Item], bool]) -> list[Item]:
    if head["op"] == "union":
        return first.items + second.items
    if head["op"] == "intersect":
        return [item for item in first.items if item[0] in second.keys]
    if not head.get("count") or not first.items or not second.items:
        return _lacking_key(first, second)
    left, unspent = _cancel(first.items, second.items, lambda item: (item[0], identity(item[1])), is_new)
    return _cancel(left, unspent, lambda item: item[0], lambda item: False)[0]


def _cancel(
    items: list[Item], others: list[Item], kind: Callable[[Item], Hashable], is_new: Callable[[Item], bool]
) -> tuple[list[Item], list[Item]]:
    """Cancel one item of its kind for each of `others`, and return what is left of both lists.

    Among equals, the one on a new line is left.
    """
    places: dict[Hashable, list[int]] = {}
    for at, item in enumerate(items):
        places.setdefault(kind(item), []).append(at)
    debts: dict[Hashable, list[Item]] = {}
    for other in others:
        debts.setdefault(kind(other), []).append(other)
    remaining = []
    for name, found in places.items():
        owed = len(debts.get(name, ()))
        if 0 < owed < len(found):
            found = sorted(found, key=lambda at: is_new(items[at]))
        remaining += found[owed:]
    unspent = [other for name, owed_by in debts.items() for other in owed_by[len(places.get(name, ())) :]]
    return [items[at] for at in sorted(remaining)], unspent
