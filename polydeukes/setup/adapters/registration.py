"""Find, add and remove our entries among a host's hooks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

from polydeukes.hosts.base_adapter import Adapter
from polydeukes.json_text import JsonText, Place


@dataclass(frozen=True)
class HookEntry:
    """One of our hooks in a host's settings."""

    event: str
    place: Place
    group: dict[str, Any]
    """Holds the matcher. Where handlers are not grouped, it is the handler."""
    handler: dict[str, Any]

    @property
    def sees_every_call(self) -> bool:
        return self.group.get("matcher", "") in ("", "*")


def entries(adapter: Adapter, settings: JsonText, event: str | None = None) -> list[HookEntry]:
    ours = {adapter.event_name(each): each for each in adapter.events}
    return [
        HookEntry(ours.get(name, name), ("hooks", name, *place), group, handler)
        for name, listed in hooks_by_event(adapter, settings.data).items()
        if event is None or name == adapter.event_name(event)
        for place, group, handler in _handlers(adapter, listed)
        if adapter.is_our_command(handler.get("command"))
    ]


def hooks_by_event(adapter: Adapter, data: Any) -> dict[str, Any]:
    return {name: it for name, it in data.get("hooks", {}).items() if name not in adapter.other_hook_keys}


def registered(adapter: Adapter, settings: JsonText, source: str = "") -> JsonText:
    """Put our entries in their old places or at the end, because Codex approves a hook by its position."""
    for key, value in adapter.required_settings.items():
        settings = settings if key in settings.data else settings.put((key,), value)
    for event in adapter.events:
        found, handler = entries(adapter, settings, event), adapter.handler(event, source)
        kept = next((it for it in found if it.sees_every_call or len(it.group.get("hooks", ())) <= 1), None)
        if kept and kept.handler != handler:
            settings = settings.put(kept.place, handler)
        if kept and not kept.sees_every_call and adapter.groups_handlers:
            settings = settings.without((*kept.place[:3], "matcher"))
        if not kept:
            new = {"hooks": [handler]} if adapter.groups_handlers else handler
            settings = _appended(settings, adapter.event_name(event), new)
        settings = _dropped(settings, [entry for entry in found if entry is not kept])
    return settings


def unregistered(adapter: Adapter, settings: JsonText) -> JsonText:
    return _dropped(settings, entries(adapter, settings))


def _handlers(adapter: Adapter, listed: list[Any]) -> Iterator[tuple[Place, Any, Any]]:
    for at, group in enumerate(listed):
        if adapter.groups_handlers:
            yield from (((at, "hooks", inner), group, each) for inner, each in enumerate(group["hooks"]))
        else:
            yield (at,), group, group


def _appended(settings: JsonText, event: str, new: object) -> JsonText:
    hooks = settings.data.get("hooks")
    if hooks is None:
        return settings.put(("hooks",), {event: [new]})
    if event not in hooks:
        return settings.put(("hooks", event), [new])
    return settings.put(("hooks", event, len(hooks[event])), new)


def _dropped(settings: JsonText, unwanted: list[HookEntry]) -> JsonText:
    for entry in reversed(unwanted):
        settings = settings.without(_with_what_it_alone_fills(settings, entry.place))
    return settings


def _with_what_it_alone_fills(settings: JsonText, place: Place) -> Place:
    while len(place) > 1 and len(reduce(getitem, place[:-1], settings.data)) == 1:
        # A group goes with its last handler, whatever its matcher.
        outer = place[:3] if len(place) > 3 else place[:-1]
        if settings.has_comment(outer):
            break
        place = outer
    return place
