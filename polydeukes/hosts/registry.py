"""List the hosts, and answer what is asked of all of them together."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from polydeukes.hosts.base import Host


def load_part(name: str, part: str = "") -> Any:
    """Import a host's folder, or one module in it."""
    module = f"polydeukes.hosts.{name.replace('-', '_')}.{part}".rstrip(".")
    return __import__(module, fromlist=["__name__"])


HOSTS: dict[str, Host] = {
    "claude-code": load_part("claude-code").HOST,
    "codex": load_part("codex").HOST,
    "grok": load_part("grok").HOST,
    "cursor": load_part("cursor").HOST,
    "copilot": load_part("copilot").HOST,
    "gemini": load_part("gemini").HOST,
    "opencode": load_part("opencode").HOST,
}


def sender_of(payload: dict[str, Any], registered_for: str, environment: Mapping[str, str]) -> str:
    """Name the host that sent a payload, which may have run the hook that was registered for another."""
    senders = (name for name, host in HOSTS.items() if host.has_sent(payload, registered_for, environment))
    return next(senders, registered_for)


def shell_tools() -> list[str]:
    """List every host's tools that run a POSIX shell line."""
    return [tool for host in HOSTS.values() for tool in host.shells]


def foreign_shell_tools() -> list[str]:
    """List every host's tools that run a line which we cannot parse."""
    return [tool for host in HOSTS.values() for tool in host.foreign_shells]


def has_a_hosts_variable() -> bool:
    """Say whether some host has marked this process's environment."""
    return any(os.environ.get(name) for host in HOSTS.values() for name in host.marker_variables)
