"""After a tool call: enter it in the session's history."""

from __future__ import annotations

from pdks_core.telemetry import timestamp
from polydeukes.hosts.event import FAILED
from polydeukes.hosts.host import at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hooks.step import Step


def record_call(step: Step) -> None:
    event, action = step.event, step.action
    args = dict(event.args) if isinstance(event.args, dict) else {}
    fields: dict[str, Any] = {"succeeded": event.name != FAILED}
    if action.is_shell:
        from pdks_covenant.shell.analysis import commands_of

        args["command"], code = action.line, step.host.exit_code(event)
        analysis = commands_of(action.line)
        fields = {
            "exit": code,
            **({} if code is None or args.get("run_in_background") else {"succeeded": code == 0}),
        }
        fields["commands"] = [] if analysis.unread else analysis.spellings
    elif event.tool in ("Agent", "Task") or event.tool.endswith(("spawn_agent", "spawn_subagent")):
        usual = "default" if event.tool.endswith("spawn_agent") else "general-purpose"
        args.setdefault("subagent_type", args.get("agent_type") or usual)
        if usual == "default" or at(event.payload, "tool_response", "status") == "async_launched":
            fields = {}
    step.history.record("call", timestamp(step.now_ms), name=event.tool, args=args, **fields)
