"""Find the faults that well-shaped gates can still have."""

import re
from collections.abc import Iterator
from typing import Any

from pdks_core.sections import Problem, nearest
from pdks_core.yaml12 import Location
from pdks_covenant.gates.config.expansion import Data, Placed, placed_gates
from pdks_covenant.gates.config.settings import GateSettings
from pdks_covenant.gates.event import BLOCKING_EVENTS, STOPS
from pdks_covenant.gates.placeholders import BUILT_IN, PLACEHOLDER

_COMMAND_EVENTS = ("pre_command", "pre_commit", "post_command", "post_commit")
_FILE_EVENTS = ("pre_read", "pre_edit", "post_edit")
_EVENTS_OF_CONDITION = {
    "path": _FILE_EVENTS,
    "tool": (*_FILE_EVENTS, *_COMMAND_EVENTS),
    "command": _COMMAND_EVENTS,
    "git": (*_COMMAND_EVENTS, "git:pre_push"),
    "writes": _COMMAND_EVENTS,
    "exit": ("post_command",),
    "message": ("git:commit_msg",),
}
_IN_GIT_HOOKS = ("branch", "changed", "message", "verified", "git")
_RUNNER_PLACEHOLDERS = ["file", "dir", "id", "name", "names", "files", "dirs"]


def gate_problems(settings: GateSettings, taken_ids: set[str]) -> Iterator[Problem]:
    yield from _of_keys(settings)
    gates = placed_gates(settings)
    for number, gate in enumerate(gates):
        if "id" in gate.entry and gate.label in (*taken_ids, *(other.label for other in gates[:number])):
            yield (*gate.at, "id"), "Another gate or rule has this id. Choose another."
        yield from _of_gate(gate, list(settings.vars))
        earlier = [other for other in gates[:number] if other.event == gate.event]
        if gate.event not in STOPS and (wall := next(filter(_always_blocks, earlier), None)):
            yield gate.at, f"It is never reached: {wall.label} always blocks."
        can_block = gate.verb in ("block", "ask", "run") and gate.event in BLOCKING_EVENTS
        if can_block and (notice := next((other for other in earlier if other.verb == "notify"), None)):
            yield gate.at, f"It can block, which would hide the notice of {notice.label}. Put that one last."


def conditions_in(conditions: Data, at: Location = ()) -> Iterator[tuple[Location, str, Any]]:
    for name, value in conditions.items():
        yield (*at, name), name, value
        if name in ("when", "unless", "not", "any"):
            yield from conditions_in(value, (*at, name))


def _of_keys(settings: GateSettings) -> Iterator[Problem]:
    for number, name in enumerate(settings.requirements):
        if name in settings.requirements[:number]:
            yield ("requirements", number), "It is listed twice."
    for name in settings.vars.keys() & {*BUILT_IN, "message", "commit", "subject"}:
        yield ("vars", name), "This is the name of a built-in placeholder. Choose another."
    for glob, argv in settings.rules.run.items():
        yield from ((("rules", "run", glob), it) for it in _unknown_placeholders(argv, _RUNNER_PLACEHOLDERS))


def _always_blocks(gate: Placed) -> bool:
    is_conditional = gate.entry.get("when") or gate.entry.get("unless")
    return gate.verb == "block" and not is_conditional and not gate.entry["action"]["block"].get("once")


def _of_gate(gate: Placed, variables: list[str]) -> Iterator[Problem]:
    event, verb, action = gate.event, gate.verb, gate.entry["action"][gate.verb]
    name, in_git = event.removeprefix("git:"), event.startswith("git:")
    known = [*(["branch"] if in_git else BUILT_IN), *variables]
    known += {"git:commit_msg": ["message"], "post_commit": ["commit", "subject"]}.get(event, [])
    known += ["tool"] if event in _EVENTS_OF_CONDITION["tool"] else []
    for at, key, value in conditions_in(
        {key: gate.entry[key] for key in ("when", "unless") if key in gate.entry}
    ):
        if len(at) > 1:
            yield from (((*gate.at, *at), it) for it in _of_condition(event, key, value, known, variables))
    at = (*gate.at, "action", verb) if gate.at[0] != "guardrails" else gate.at
    lacks = {
        "block": event not in BLOCKING_EVENTS,
        "ask": event not in BLOCKING_EVENTS or event in ("prompt", *STOPS),
        "inject": event in STOPS or in_git,
        "notify": in_git,
    }
    if lacks.get(verb):
        yield at, f"The event {name} cannot {verb}."
    for key in action.keys() & {"once", "always", "rules"} if in_git else ():
        yield (*at, key), "A git hook keeps no state and runs no rules. Remove it."
    if verb == "run" and action.get("rules", "changed") not in ("changed", "{path}"):
        yield (*at, "rules"), 'It should be `changed` or "{path}".'
    texts = [text for value in action.values() for text in (value if isinstance(value, list) else [value])]
    yield from ((at, problem) for problem in _unknown_placeholders(texts, known))
    if _is_pasted_into_code(action.get("command", [])):
        yield at, "A placeholder in a program's source would run as code. Pass it as an argument."


def _of_condition(event: str, key: str, value: Any, known: list[str], variables: list[str]) -> Iterator[str]:
    if event not in _EVENTS_OF_CONDITION.get(key, [event]) or (
        event.startswith("git:") and key not in _IN_GIT_HOOKS
    ):
        yield f"The event {event.removeprefix('git:')} has no such condition."
    elif key == "git" and event == "git:pre_push":
        unseen = [action for action in value if action not in ("push", "force_push")]
        yield from (f"Git's hook cannot see `{action}`. Use it in `on.pre_command`." for action in unseen)
    elif key == "tool":
        yield from (f"Write `{name}` as `mcp__SERVER__TOOL`." for name in value if _is_misspelt_mcp(name))
    elif key == "var":
        yield from (f"`vars` has no `{name}`. Define it there." for name in value if name not in variables)
    elif key != "branch":
        yield from _unknown_placeholders(value if isinstance(value, list) else [value], known)


def _is_misspelt_mcp(name: str) -> bool:
    """Say whether it is meant for an MCP tool, but would not match one on every host."""
    is_meant = re.match(r"(?i)mcp[^a-z*]", name) or "__" in name
    return bool(is_meant) and not re.fullmatch(r"mcp__(.+__.+|.*\*.*)", name)


def _unknown_placeholders(texts: list[Any], known: list[str]) -> Iterator[str]:
    for text in texts:
        for name in re.findall(PLACEHOLDER, text) if isinstance(text, str) else ():
            if name not in known:
                yield f"There is no placeholder {{{name}}}. {nearest(name, known, 'placeholders')}"


def _is_pasted_into_code(argv: list[str]) -> bool:
    return any(
        re.search(r"(^|/)(python[\d.]*|node|perl|ruby)$", program)
        and flag in ("-c", "-e")
        and re.search(PLACEHOLDER, code)
        for program, flag, code in zip(argv, argv[1:], argv[2:], strict=False)
    )
