"""Say whether any gate or lesson could apply to an event, without loading the code for those."""

from __future__ import annotations

import os

from pdks_core.errors import PdksError
from pdks_core.state import LESSONS_FOLDER
from polydeukes.hooks.packs import concerns_a_pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy_types import GateData, GatesData
    from polydeukes.hooks.call import HookCall


def load_gates(call: HookCall, *, warns: bool = False) -> GatesData | None:
    """Return the gates, or None if the config does not load, which blocks every edit and command anyway."""
    try:
        return call.policy.gates
    except PdksError as error:
        if warns:
            call.reply.notices.append(f"No gate was checked: {error}")
        return None


def has_session_gates(call: HookCall, *, warns: bool = False) -> bool:
    gates = load_gates(call, warns=warns)
    return bool(gates and (gates["events"] or gates["requirements"]))


def has_lessons(call: HookCall) -> bool:
    return os.path.isdir(f"{call.project.root}/{LESSONS_FOLDER}") and call.policy.data.get(
        "tells_lessons", True
    )


def has_gates_after_tool(call: HookCall) -> bool:
    gates = load_gates(call)
    if gates is None or not any(name.startswith(("post_", "pre_edit")) for name in gates["events"]):
        return False
    return call.action.is_edit or call.action.is_shell or _has_gates_for_tool(call, "post_command")


def concerns_a_read(call: HookCall) -> bool:
    """Say whether anything could object to a call that changes no file."""
    if load_gates(call) is None:
        from polydeukes.hooks.broken_config import keep_secrets_guarded

        return keep_secrets_guarded(call) and concerns_a_pack(call)
    return concerns_a_pack(call) or has_gates_before_tool(call)


def has_gates_before_tool(call: HookCall) -> bool:
    gates, action = call.policy.gates, call.action
    if _has_gates_for_tool(call, "pre_command") or _has_gates_for_reads(call):
        return True
    if action.is_edit and "pre_edit" in gates["events"]:
        from pdks_covenant.patterns.engine import compile_pattern, in_units

        regex = compile_pattern(gates["edited_paths"], "i")
        return any(regex.find(in_units(path)) for path in call.edited_paths())
    if not action.is_shell:
        return False
    analysis, starts = call.analysis, tuple(gates["command_starts"])
    if analysis.writes and any(gate["verb"] == "ask" for gate in gates["events"].get("pre_edit", ())):
        return True
    texts = (
        text for each in analysis.commands for text in (each.written, " ".join(each.words), *each.spellings)
    )
    return bool(starts) and (
        bool(analysis.unread) or "" in starts or any(text.startswith(starts) for text in texts)
    )


def _has_gates_for_tool(call: HookCall, event: str) -> bool:
    if event not in call.policy.gates["events"]:
        return False
    from pdks_covenant.gates.tool_names import is_about_tools, matches_tool

    gates = (gate for gate in call.policy.gates["events"][event] if is_about_tools(gate["when"]))
    needs = (_needed(gate, "tool") for gate in gates)
    return any(not patterns or matches_tool(patterns, call.tool_names()) for patterns in needs)


def _has_gates_for_reads(call: HookCall) -> bool:
    if "pre_read" not in call.policy.gates["events"]:
        return False
    from pdks_covenant.gates.matching import matching
    from polydeukes.hooks.reading import paths_read

    paths = paths_read(call)
    return any(matching(_needed(gate, "path"), paths) for gate in call.policy.gates["events"]["pre_read"])


def _needed(gate: GateData, name: str) -> list[str]:
    """Return the values of one of its conditions; nothing if it lacks that or they have a placeholder."""
    values: list[str] = next((each["value"] for each in gate["when"] if each["name"] == name), [])
    return [] if any("{" in value for value in values) else values
