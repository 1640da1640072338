"""Convert a `polix.yaml` of any era into sections of our config."""

import re
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.sections import nearest

Data = dict[str, Any]

_KEPT = (
    "requirements",
    "vars",
    "risk",
    "rules",
    "base_branch",
    "max_stop_retries",
    "guardrails",
    "on",
    "githooks",
)
_DROPPED = {
    "version": "",
    "requires": "it names a version of Polix",
    "guidance": "write such advice as an `inject` on `start`",
    "plans": "no gate reads it",
    "reports": "no gate reads it",
}
_RENAMED = {"base": "base_branch", "max_stop_blocks": "max_stop_retries", "stop_retries": "max_stop_retries"}
_INTO_GUARDRAILS = {
    "protected": "protected_files",
    "run_before_done": "run_on_stop",
    "check_on_stop": "run_on_stop",
}
_IN_ENTRIES = {"if": "when", "deny": "block", "require": "block", "done": "finished"}
_EVENTS = {"session_start": "start", "turn_stop": "stop"}
_WITHOUT_EQUIVALENT = ("why", "mode", "allow", "record")
_THEIR_REVIEWER = re.compile(r"(?<![\w/])/?polix:review(er)?\b")
_OUR_REVIEWER = "polydeukes:reviewer"
_DESTRUCTIVE = "forbid_git_destructive_commands"
_FORBIDDEN_GIT = {"forbid_commit_no_verify": "skip_hooks", _DESTRUCTIVE: "force_push"}
_DESTRUCTIVE_COMMANDS = [
    {"pattern": pattern, "reason": "This destroys work. A person has to run it."}
    for pattern in ("git clean*-*f*", "git reset*--hard*")
]


def convert(polix: Any) -> tuple[Data, list[str]]:
    """Return the sections, and a note on each thing that was left out or replaced."""
    if not isinstance(polix, dict) or polix.get("version") != 1:
        raise PdksError("This is no polix.yaml: it does not say `version: 1`.")
    data = {_RENAMED.get(key, key): value for key, value in polix.items() if value is not None}
    notes = [f"left out `{key}`: {why}" for key, why in _DROPPED.items() if why and key in data]
    rails = dict(_mapping(data.pop("guardrails", {}), "guardrails"))
    for old, new in _INTO_GUARDRAILS.items():
        for place in (data, rails):
            rails |= {new: [*rails.get(new, ()), *_listed(place.pop(old))]} if old in place else {}
    if isinstance(folder := data.pop("path", None), str):
        data["rules"] = {**_mapping(data.get("rules", {}), "rules"), "path": f"{folder.rstrip('/')}/rules"}
    for key in data.keys() - {*_KEPT, *_DROPPED}:
        raise PdksError(f"Polix has no key `{key}`.", nearest(str(key), list(_KEPT), "keys"))
    on = {
        _EVENTS.get(event, event): _modern(entries, notes)
        for event, entries in _mapping(data.get("on", {}), "on").items()
    }
    githooks = dict(_mapping(data.get("githooks", {}), "githooks"))
    if (
        "stop_retries" in polix
        or "builtin" in rails
        or any("also_on_save" in it for it in _items(rails, "run_on_stop"))
    ):
        data["max_stop_retries"] = data.get("max_stop_retries") or 1
        _spell_out_built_ins(rails, notes)
    _spell_out_shortcuts(rails, on, githooks)
    data |= {"guardrails": rails, "on": on, "githooks": githooks}
    sections = _with_our_reviewer({key: data[key] for key in _KEPT if data.get(key)}, notes)
    return sections, list(dict.fromkeys(notes))


def _with_our_reviewer(value: Any, notes: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_our_reviewer(each, notes) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_our_reviewer(each, notes) for each in value]
    if not isinstance(value, str):
        return value
    if _THEIR_REVIEWER.search(value):
        notes.append(
            f"Polix's reviewer is now `{_OUR_REVIEWER}`, a subagent of our Claude Code plugin: see "
            "`pdks docs plugin`. The condition `verified: true` works on every host, and also asks for a pass"
        )
    text = _THEIR_REVIEWER.sub(_OUR_REVIEWER, value)
    notes += [f"kept `{name}`, which needs Polix's plugin" for name in re.findall(r"\bpolix:[\w-]+", text)]
    return text


def _mapping(value: Any, name: str) -> Data:
    if not isinstance(value, dict):
        raise PdksError(f"In the polix.yaml, `{name}` should be a mapping.")
    return value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _items(rails: Data, key: str) -> list[Data]:
    if key in rails:
        rails[key] = [item if isinstance(item, dict) else {"run": item} for item in _listed(rails[key])]
    return list(rails.get(key, ()))


def _modern(value: Any, notes: list[str]) -> Any:
    if isinstance(value, list):
        return [_modern(each, notes) for each in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"at_least"}:
        return value["at_least"]
    if stray := sorted(value.keys() & {"mode", "allow", "record"}):
        raise PdksError(
            f"An entry has `{stray[0]}`, which has no equivalent.", "Rewrite or remove it, and import again."
        )
    if "why" in value:
        notes.append("left out `why`: put the reason in the message")
    return {
        _IN_ENTRIES.get(key, key): _modern(each, notes)
        for key, each in value.items()
        if key not in _WITHOUT_EQUIVALENT
    }


def _spell_out_built_ins(rails: Data, notes: list[str]) -> None:
    switches = _mapping(rails.pop("builtin", {}), "guardrails.builtin")
    if forbidden := [action for name, action in _FORBIDDEN_GIT.items() if switches.get(name, True)]:
        rails["forbidden_git"] = forbidden
    if switches.get(_DESTRUCTIVE, True):
        rails["forbidden_commands"] = [*_listed(rails.get("forbidden_commands", [])), *_DESTRUCTIVE_COMMANDS]
    notes += [
        f"left out `builtin.{name}`: it is about Polix's own files"
        for name in switches
        if re.search("polix", name) and switches[name]
    ]


def _spell_out_shortcuts(rails: Data, on: Data, githooks: Data) -> None:
    def entry(item: Data, when: Data, **more: bool) -> Data:
        when = when | {key: item[key] for key in ("changed",) if key in item}
        run = {"command": item.get("run"), **{key: item[key] for key in ("message",) if key in item}, **more}
        return {**({"when": when} if when else {}), "action": {"run": run}}

    also = [item for item in _items(rails, "run_on_stop") if item.pop("also_on_save", False)]
    for events, event, entries in (
        (on, "start", [entry(item, {}, always=True) for item in _items(rails, "exec_on_start")]),
        (
            on,
            "pre_command",
            [entry(it, {"command": ["git add*", "git stage*"]}) for it in _items(rails, "format_on_save")],
        ),
        (githooks, "pre_commit", [entry(item, {}) for item in _items(rails, "check_on_save") + also]),
    ):
        events |= {event: entries + _listed(events.get(event, []))} if entries else {}
    for key in ("exec_on_start", "format_on_save", "check_on_save"):
        rails.pop(key, None)
