"""Read the input IR. Unknown keys are ignored, as hosts send some; `input.schema.json` is stricter."""

from __future__ import annotations

from pdks_core.errors import InputError
from pdks_covenant.calls import AgentSession, FileEdit, JudgedCall, JudgeRequest, Tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KINDS: dict[type, str] = {dict: "an object", list: "an array", str: "a string"}
_SIDES = {"create": ("post",), "modify": ("pre", "post"), "delete": ("pre",)}


def read_ir(data: Any, *, unattended: bool = False) -> JudgeRequest:
    _expect(data, dict, "the input")
    if "world" in data:
        raise InputError("The input has a `world` key.", "Remove it: the judge reads the project itself.")
    for key in ("toolCalls", "subagentSpawns", "userMessages"):
        _expect(data.get(key), list, key)
    return JudgeRequest(
        [_call(call, f"toolCalls[{index}]") for index, call in enumerate(data["toolCalls"])],
        tools=_tools(data["tools"]) if "tools" in data else None,
        actor=_actor(data["actor"]) if "actor" in data else None,
        session=_session(data["session"], unattended) if "session" in data else None,
    )


def _expect(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise InputError(
            f"In the input, {name} must be {_KINDS[kind]}.", "`pdks docs show input` has its form."
        )
    return value


def _optional(data: dict[str, Any], key: str, kind: type, where: str) -> Any:
    return _expect(data[key], kind, f"{where}.{key}") if key in data else None


def _call(data: Any, where: str) -> JudgedCall:
    _expect(data, dict, where)
    args, change = data.get("args"), data.get("fileChange")
    return JudgedCall(
        _expect(data.get("name"), str, f"{where}.name"),
        args if isinstance(args, dict) else {"input": args} if args else {},
        _change(change, f"{where}.fileChange") if isinstance(change, dict) else None,
        _optional(data, "cwd", str, where),
    )


def _change(data: dict[str, Any], where: str) -> FileEdit | None:
    kind = data.get("kind")
    if not isinstance(kind, str) or kind not in _SIDES:
        return None
    sides = {side: data[side] for side in _SIDES[kind] if data.get(side) is not None}
    texts = {side: _expect(text, str, f"{where}.{side}") for side, text in sides.items()}
    return FileEdit(kind, _expect(data.get("path"), str, f"{where}.path"), **texts)


def _tools(data: Any) -> Tools:
    _expect(data, dict, "tools")
    lists = []
    for key in ("mutating", "shell", "commandArgs"):
        names = _expect(data.get(key), list, f"tools.{key}")
        lists.append([name for name in names if _expect(name, str, f"each of tools.{key}")])
        if names and not lists[-1]:
            raise InputError(f"In the input, tools.{key} holds only empty names.", "Name a tool, or send [].")
    if lists[1] and not lists[2]:
        raise InputError("In the input, tools.shell needs tools.commandArgs.", 'Send, say, ["command"].')
    return Tools(*lists)


def _actor(data: Any) -> dict[str, str]:
    if set(_expect(data, dict, "actor")) - {"agentType"}:
        raise InputError("In the input, actor may hold only agentType.", "Send {} for the main agent.")
    _optional(data, "agentType", str, "actor")
    return dict(data)


def _session(data: Any, unattended: bool) -> AgentSession:
    _expect(data, dict, "session")
    messages = _expect(data.get("userMessages"), list, "session.userMessages")
    channels = _optional(data, "channels", dict, "session") or {}
    return AgentSession(
        () if unattended else messages,
        _expect(data.get("toolCalls"), list, "session.toolCalls"),
        _optional(data, "evidencePath", str, "session"),
        _optional(channels, "sidecar", str, "session.channels"),
    )
