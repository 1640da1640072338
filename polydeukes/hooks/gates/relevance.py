"""Whether any gate could apply to a tool call, told without loading what evaluates them."""

from __future__ import annotations

from pdks_covenant.patterns.engine import compile_pattern, in_units
from polydeukes.hosts import event as events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hooks.call import HookCall


def may_meet_a_gate(step: HookCall, gates: dict[str, Any]) -> bool:
    waiting, action = gates["events"], step.action
    if step.event.name in (events.AFTER, events.FAILED):
        return (action.is_edit or action.is_shell) and any(
            name.startswith(("post_", "pre_edit")) for name in waiting
        )
    if step.event.name != events.BEFORE:
        return step.event.name == events.START or bool(waiting or gates["requirements"])
    if action.is_edit and "pre_edit" in waiting:
        regex = compile_pattern(gates["edited_paths"], "i")
        return any(regex.find(in_units(path)) for path in step.edited_paths())
    if not action.is_shell:
        return False
    analysis, starts = step.analysis, tuple(gates["command_starts"])
    texts = (
        text for each in analysis.commands for text in (each.written, " ".join(each.words), *each.spellings)
    )
    return bool(starts) and (
        bool(analysis.unread) or "" in starts or any(text.startswith(starts) for text in texts)
    )
