"""Where the ledger's files are, and how its entries and evidence are hashed. Hooks import it cheaply."""

from __future__ import annotations

import hashlib
import os

from pdks_core.digest import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def folder_in(common_dir: str) -> str:
    """Return the ledger's folder, which all working trees of a repository share."""
    return os.path.join(common_dir, "polydeukes")


def entries_file(folder: str) -> str:
    return os.path.join(folder, "ledger.jsonl")


def evidence_file(folder: str, name: str) -> str:
    return os.path.join(folder, "evidence", f"{name}.json")


def evidence_name(evidence: bytes) -> str:
    return hashlib.sha256(evidence).hexdigest()


def read_evidence(folder: str, entry: dict[str, Any]) -> bytes | None:
    """Return the entry's evidence, or None if it is missing or was edited."""
    name = str(entry.get("evidence"))
    if not name.isalnum():
        return None
    try:
        with open(evidence_file(folder, name), "rb") as file:
            evidence = file.read()
    except OSError:
        return None
    return evidence if evidence_name(evidence) == name else None


def hash_of(entry: dict[str, Any]) -> str:
    return digest({key: value for key, value in entry.items() if key != "hash"})


def is_intact(entry: dict[str, Any]) -> bool:
    """Return whether the entry is as it was when it was sealed."""
    return entry.get("hash") == hash_of(entry)
