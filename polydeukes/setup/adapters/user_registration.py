"""Implement `pdks adapter claude-code init --user` and `remove --user`."""

import os
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.files import bundled_folder
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.hosts.claude_code.user_adapter import USER_ADAPTER
from polydeukes.setup import scaffold
from polydeukes.setup.adapters.registration import registered, unregistered
from polydeukes.setup.adapters.settings import read_settings, read_text


def launcher_text() -> str:
    return (bundled_folder("plugin") / "launch.sh").read_text("utf-8")


def change_user_registration(adapter: Adapter, *, remove: bool) -> list[str]:
    """Add our hooks to the user's settings, or take them out. Return a line about each file."""
    if adapter.host is not USER_ADAPTER.host:
        raise PdksError(
            f"Only {USER_ADAPTER.title} can be registered for every project.",
            f"Run {adapter.init_command} in each project.",
        )
    path, before = USER_ADAPTER.settings, read_settings(USER_ADAPTER.settings, USER_ADAPTER)
    after = (unregistered if remove else registered)(USER_ADAPTER, before)
    wanted: dict[Path, str] = {USER_ADAPTER.launcher: "" if remove else launcher_text()}
    if after != before:
        wanted[path] = after.text if after.data or path.is_symlink() else ""
    edits = {file: text.encode() or None for file, text in wanted.items() if text != read_text(file)}
    for file in edits:
        if file.exists() and not os.access(file, os.W_OK):
            raise PdksError(f"{file} is read-only.", "Make it writable. Nothing was changed.")
    said = [
        f"{'removed' if not it else 'updated' if file.exists() else 'created'} {file}"
        for file, it in edits.items()
    ]
    scaffold.write_all(edits)
    return said or [f"skipped {path} ({'not' if remove else 'already'} registered)"]
