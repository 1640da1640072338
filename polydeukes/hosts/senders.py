"""Which client sent a payload. Grok, Copilot CLI and Cursor also run the hook that is Claude Code's."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from polydeukes.hosts.base import Host


def host_named(name: str) -> Host:
    host: Host = __import__(f"polydeukes.hosts.{name.replace('-', '_')}.host", fromlist=["HOST"]).HOST
    return host


def sender_of(payload: dict[str, Any], registered_for: str, environment: Mapping[str, str]) -> str:
    """Name the client by the payload's shape, since one that another starts inherits its variables."""
    if "hookEventName" in payload and "hook_event_name" not in payload:
        return "grok"
    if registered_for != "claude-code":
        return registered_for
    if "cursor_version" in payload or "workspace_roots" in payload:
        return "cursor"
    is_unlike_claudes = "transcript_path" not in payload or "stop_reason" in payload
    if "timestamp" in payload and (is_unlike_claudes or "COPILOT_CLI" in environment):
        return "copilot"
    return registered_for
