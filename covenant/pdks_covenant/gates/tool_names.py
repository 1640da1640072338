"""Match a tool's name against the condition `tool`, however the host spells it."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy_types import GateCondition

_MCP = "mcp__"


def is_about_tools(conditions: list[GateCondition]) -> bool:
    """Say whether `tool` is among the conditions, at any depth."""
    return any(
        is_about_tools(each["value"]) if each["name"] in ("not", "any") else each["name"] == "tool"
        for each in conditions
    )


def matches_tool(patterns: list[str], names: list[str]) -> bool:
    """Say whether a pattern, in which `*` is any text, matches one of a tool's names."""
    return any(_matches(_plain(pattern), _plain(name)) for pattern in patterns for name in names)


def _plain(name: str) -> str:
    """Drop what hosts differ in: the case, and what they make of `-` and `.`."""
    return re.sub(r"[^\w*]", "_", name.lower())


def _matches(pattern: str, name: str) -> bool:
    if not name.startswith(_MCP):
        # `WebFetch` is `web_fetch`.
        return not pattern.startswith(_MCP) and _fits(pattern.replace("_", ""), name.replace("_", ""))
    if not pattern.startswith(_MCP):
        return _fits(pattern, name)
    wanted, given = pattern.removeprefix(_MCP), name.removeprefix(_MCP)
    if given.startswith("__"):
        return _fits(wanted.split("__", 1)[-1], given[2:])
    return _fits(wanted if "__" in given else wanted.replace("__", "_"), given)


def _fits(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern.replace("*", ".*"), text) is not None
