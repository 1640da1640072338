"""Cache the compiled policy, so that a hook call loads neither yaml nor pydantic."""

from __future__ import annotations

import json
import os
from zlib import crc32

import polydeukes
from pdks_core.errors import PdksError
from pdks_core.state import load_json, save_json
from pdks_core.telemetry import DEFAULT_PATH, Log
from pdks_covenant.policy import COMPILED, Policy
from polydeukes.config.discovery import LARGEST, require_name

_FORMAT = 2


def load_policy(root: str, layer: str | None = None) -> Policy:
    names = [require_name(root), *filter(None, [layer])]
    cached = load_json(os.path.join(root, COMPILED))
    try:
        policy = Policy(cached["policy"])
        if cached["key"] and cached["key"] == _key(root, names + policy.packs["files"]):
            return policy
    except (LookupError, TypeError, AttributeError):
        pass
    return _compile(root, layer, names)


def load_pinned(root: str, path: str) -> Policy:
    """Load the policy, from which nothing of the one pinned at `path` is taken away."""
    pinned = load_json(path)
    if pinned.get("program") != _program():
        return load_policy(root)
    earlier = Policy(pinned["policy"])
    try:
        names = [require_name(root), *earlier.packs["files"]]
        is_unchanged = pinned["key"] and pinned["key"] == _key(root, names)
        return earlier if is_unchanged else load_policy(root).added_to(earlier)
    except PdksError:
        return earlier


def pin(root: str, path: str, policy: Policy) -> None:
    """Save the policy for the turn, with the key of its cache, so that an unchanged config is not loaded."""
    cached = load_json(os.path.join(root, COMPILED))
    key = cached.get("key") if cached.get("policy") == policy.data else None
    save_json(path, {"program": _program(), "key": key, "policy": policy.data})


def log_of(root: str, given: str | None, policy: Policy | None) -> Log:
    return log_at(root, given, policy.log_path if policy else None)


def log_at(root: str, given: str | None, configured: str | None) -> Log:
    return Log(root, given or os.environ.get("POLYDEUKES_TELEMETRY_PATH") or configured or DEFAULT_PATH)


def _program() -> list[object]:
    return [_FORMAT, polydeukes.__version__, os.stat(__file__).st_mtime_ns]


def _key(root: str, names: list[str]) -> list[object] | None:
    """Return the cache's key.

    It has each file's inode and change time, so a change cannot ship its own cache.
    """
    key = _program()
    try:
        for name in names:
            if not os.path.isfile(os.path.join(root, name)):
                return None
            with open(os.path.join(root, name), "rb") as file:
                found = os.fstat(file.fileno())
                key += [name, found.st_ino, found.st_ctime_ns, crc32(file.read(LARGEST + 1))]
    except (OSError, ValueError):
        return None
    return key


def _compile(root: str, layer: str | None, names: list[str]) -> Policy:
    from contextlib import suppress
    from pathlib import Path

    from pdks_core.files import state_folder, write_atomically
    from polydeukes.config.loading import load

    before = _key(root, names)
    policy = load(root, layer).policy
    key = _key(root, names + policy.packs["files"])
    # A config that was saved meanwhile must not be cached under its new key.
    key = key if before and key and key[: len(before)] == before else None
    with suppress(OSError):
        state_folder(Path(root))
        write_atomically(Path(root, COMPILED), json.dumps({"key": key, "policy": policy.data}).encode())
    return policy
