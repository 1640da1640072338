"""Work out the edits that merge new sections into a config's data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pdks_core.yaml12 import Location


@dataclass(frozen=True)
class MergeRules:
    """How a merge recognises outdated entries and equal ones."""

    is_outdated: Callable[[tuple[str, ...], Any], bool] = lambda place, entry: False
    """Says whether an entry of the list at this place is to be removed."""
    identifying_keys: tuple[str, ...] = ()
    """An entry that agrees in the first of these that it has counts as present, however it was adapted."""


@dataclass(frozen=True)
class ConfigEdit:
    """One change to a config's data."""

    place: Location
    value: Any = None
    """What is inserted there. None removes what is there."""


class ConflictError(Exception):
    """The config already has another value where a merge would put one."""

    def __init__(self, place: tuple[str, ...]) -> None:
        super().__init__(".".join(place))


def edits_for(
    written: dict[str, Any], wanted: dict[str, Any], rules: MergeRules, at: tuple[str, ...] = ()
) -> Iterator[ConfigEdit]:
    """Yield the edits in the order in which to make them. No list or mapping is ever left empty."""
    for key, value in wanted.items():
        place, present = (*at, key), written.get(key)
        if key not in written:
            yield ConfigEdit(place, value)
        elif isinstance(value, dict) and isinstance(present, dict):
            yield from edits_for(present, value, rules, place)
        elif isinstance(value, list) and isinstance(present, list):
            yield from _of_list(present, value, rules, place)
        elif value != present:
            raise ConflictError(place)
    for key, present in written.items():
        if at and key not in wanted and isinstance(present, list):
            yield from _of_list(present, [], rules, (*at, key))


def apply(data: Any, edit: ConfigEdit) -> None:
    *above, last = edit.place
    for key in above:
        data = data[key]
    if edit.value is None:
        del data[last]
    elif isinstance(data, list):
        data.insert(int(last), edit.value)
    else:
        data[last] = edit.value


def _of_list(
    present: list[Any], wanted: list[Any], rules: MergeRules, place: tuple[str, ...]
) -> Iterator[ConfigEdit]:
    outdated = [number for number, entry in enumerate(present) if rules.is_outdated(place, entry)]
    kept = [entry for number, entry in enumerate(present) if number not in outdated]
    added = [entry for entry in wanted if not any(_is_same(entry, other, rules) for other in kept)]
    if outdated and not (kept or added):
        yield ConfigEdit(place)
        return
    start = next((number for number, entry in enumerate(present) if _must_stay_last(entry)), len(present))
    yield from (ConfigEdit((*place, number), entry) for number, entry in enumerate(added, start))
    for number in reversed(outdated):
        yield ConfigEdit((*place, number if number < start else number + len(added)))


def _is_same(ours: Any, theirs: Any, rules: MergeRules) -> bool:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        key = next((key for key in rules.identifying_keys if key in ours), None)
        if key:
            return bool(ours[key] == theirs.get(key))
    return bool(ours == theirs)


def _must_stay_last(entry: Any) -> bool:
    """Say whether it is a notice, which a later gate could hide, or a block with no condition."""
    action = entry.get("action", {}) if isinstance(entry, dict) else {}
    return "notify" in action or ("block" in action and not (entry.get("when") or entry.get("unless")))
