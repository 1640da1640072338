"""Find the config's file."""

from __future__ import annotations

import os

from pdks_core.errors import PdksError

NAMES = ("polydeukes.config.yaml", "polydeukes.config.yml", "polydeukes.config.json")
LARGEST = 1_000_000


class InvalidConfigError(PdksError):
    """There is one config, and it does not load. An edit can repair that."""


class InvalidPackError(InvalidConfigError):
    """The fault is in one of the project's own packs."""


def has_config(folder: str) -> bool:
    return any(os.access(f"{folder}{os.sep}{name}", os.F_OK) for name in NAMES)


def find_name(root: str) -> str | None:
    present = [name for name in NAMES if os.path.lexists(os.path.join(root, name))]
    if len(present) > 1:
        raise PdksError(f"There are both {present[0]} and {present[1]}.", "Keep one.")
    return present[0] if present else None


def require_name(root: str) -> str:
    name = find_name(root)
    if name is None:
        raise PdksError(f"There is no {NAMES[0]} in {root}.", "Go to the project's root, or run `pdks init`.")
    return name


def project_root(start: str) -> str:
    """Return the nearest folder with a config, or else the top of the checkout, or else `start`."""
    folder = start
    while not any(os.path.lexists(os.path.join(folder, mark)) for mark in (*NAMES, ".git")):
        if os.path.dirname(folder) == folder:
            return start
        folder = os.path.dirname(folder)
    return folder
