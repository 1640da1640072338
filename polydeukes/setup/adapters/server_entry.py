"""Add our MCP server to a host's list, or take it out. An entry that is there already is its author's."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pdks_core.errors import PdksError
from polydeukes.hosts.adapters import all_adapters
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.setup.adapters.json_servers import JsonServers
from polydeukes.setup.skills import Plan

if TYPE_CHECKING:
    from polydeukes.setup.adapters.toml_servers import TomlServers

NAME = "polydeukes"
_OUR_COMMAND = r"""(?<![\w-])(pdks|polydeukes)["']? +mcp\b"""


def plan_server(root: Path, adapter: Adapter, planned: bytes | None = None) -> Plan:
    """Return the edit that adds our server. `planned` is what the file is about to hold, if that is new."""
    path, shown = root / adapter.server_file, adapter.server_file
    listed = _read(path, adapter, planned)
    if ours := next((name for name, entry in listed.servers.items() if _is_ours(entry)), None):
        is_usual = any(
            listed.servers[ours] == it.server() for it in all_adapters() if it.server_file == shown
        )
        return {}, [f"skipped {shown} (already registered)" if is_usual else f"kept {shown} (edited)"]
    if NAME in listed.servers:
        raise PdksError(f"In {shown}, the server `{NAME}` does not run `pdks mcp`.", "Rename or remove it.")
    text = listed.with_server(NAME, adapter.server())
    return {path: text.encode()}, [f"{'updated' if path.exists() else 'created'} {shown}"]


def plan_server_removal(root: Path, adapter: Adapter, planned: bytes | None = None) -> Plan:
    path = root / adapter.server_file
    # A broken file that never held our server must not keep the hooks from being removed.
    if not path.is_file() or not re.search(b"pdks|polydeukes", path.read_bytes()):
        return {}, []
    listed = _read(path, adapter, planned)
    ours = [name for name, entry in listed.servers.items() if _is_ours(entry)]
    if not ours:
        return {}, []
    for name in ours:
        listed = listed.without(name)
    stays = not listed.is_blank or path.is_symlink()
    said = f"{'updated' if stays else 'removed'} {adapter.server_file}"
    return {path: listed.text.encode() if stays else None}, [said]


def _read(path: Path, adapter: Adapter, planned: bytes | None) -> "JsonServers | TomlServers":
    if path.suffix == ".json":
        return JsonServers.read(path, adapter, planned)
    from polydeukes.setup.adapters.toml_servers import TomlServers

    return TomlServers.read(path)


def _is_ours(entry: Any) -> bool:
    """Recognise our server however it is named or launched, so that a hand-written entry is not doubled."""
    parts = [entry.get("command"), entry.get("args")] if isinstance(entry, dict) else []
    words = (word for part in parts for word in (part if isinstance(part, list) else [part]))
    return bool(re.search(_OUR_COMMAND, " ".join(map(str, words))))
