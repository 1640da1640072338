"""Find out whether a host trusts a project's folder, for the hosts that keep a list of them in JSON."""

import os
from pathlib import Path
from typing import Any

from pdks_core.state import parse_row
from pdks_core.text import without_bom
from polydeukes.diagnosis import Diagnosis
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.json_text import without_comments, without_trailing_commas


def stored_settings(path: Path) -> dict[str, Any]:
    """Return what a file of the host's holds; nothing if it is missing or broken."""
    try:
        text = without_bom(path.read_text("utf-8", "replace"))
    except OSError:
        return {}
    return parse_row(without_trailing_commas(without_comments(text)).encode())


def is_within(root: Path, folder: object) -> bool:
    return isinstance(folder, str) and root.resolve().is_relative_to(os.path.realpath(folder))


def diagnose_trust(adapter: Adapter, listed_in: Path, *, is_trusted: bool) -> Diagnosis:
    """Only warn of an untrusted folder, since a teammate may never use this host."""
    if is_trusted:
        return Diagnosis("ok", "the folder is trusted")
    detail = f"{adapter.title} runs no hook here, as {listed_in} does not trust this folder."
    return Diagnosis("warn", detail, adapter.next_steps[0])
