"""Find, add and remove our entries among a host's hooks."""

from dataclasses import dataclass
from typing import Any

from polydeukes.hosts.base_adapter import Adapter
from polydeukes.json_text import JsonText, Place


@dataclass(frozen=True)
class HookEntry:
    """One of our hooks in a host's settings."""

    event: str
    place: Place
    group: dict[str, Any]
    handler: dict[str, Any]

    @property
    def sees_every_call(self) -> bool:
        return self.group.get("matcher", "") in ("", "*")


def entries(adapter: Adapter, settings: JsonText, event: str | None = None) -> list[HookEntry]:
    return [
        HookEntry(name, ("hooks", name, group_at, "hooks", handler_at), group, handler)
        for name, groups in settings.data.get("hooks", {}).items()
        if event in (None, name)
        for group_at, group in enumerate(groups)
        for handler_at, handler in enumerate(group["hooks"])
        if adapter.is_our_command(handler.get("command"))
    ]


def registered(adapter: Adapter, settings: JsonText, source: str = "") -> JsonText:
    """Put our entries in their old places or at the end, because Codex approves a hook by its position."""
    for event in adapter.events:
        found, handler = entries(adapter, settings, event), adapter.handler(event, source)
        kept = next((it for it in found if it.sees_every_call or len(it.group["hooks"]) == 1), None)
        if kept and kept.handler != handler:
            settings = settings.put(kept.place, handler)
        if kept and not kept.sees_every_call:
            settings = settings.without((*kept.place[:3], "matcher"))
        if not kept:
            settings = _appended(settings, event, {"hooks": [handler]})
        settings = _dropped(settings, [entry for entry in found if entry is not kept])
    return settings


def unregistered(adapter: Adapter, settings: JsonText) -> JsonText:
    return _dropped(settings, entries(adapter, settings))


def _appended(settings: JsonText, event: str, group: object) -> JsonText:
    hooks = settings.data.get("hooks")
    if hooks is None:
        return settings.put(("hooks",), {event: [group]})
    if event not in hooks:
        return settings.put(("hooks", event), [group])
    return settings.put(("hooks", event, len(hooks[event])), group)


def _dropped(settings: JsonText, unwanted: list[HookEntry]) -> JsonText:
    for entry in reversed(unwanted):
        settings = settings.without(_with_what_it_alone_fills(settings.data["hooks"], entry.place))
    return settings


def _with_what_it_alone_fills(hooks: Any, place: Place) -> Place:
    _, event, group_at, *_ = place
    if len(hooks[event][group_at]["hooks"]) > 1:
        return place
    if len(hooks[event]) > 1:
        return place[:3]
    return place[:2] if len(hooks) > 1 else place[:1]
