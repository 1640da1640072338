"""Read a document's front matter, and what its keys mean."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.redaction import map_strings
from pdks_core.text import well_formed
from pdks_core.yaml12 import parse_yaml

_FRONT_MATTER = re.compile(r"\s*?^---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    body = text[match.end() :]
    try:
        data = parse_yaml(match[1], "front matter").data
    except PdksError:
        return {}, body
    # JSON has no `.inf` or `.nan`, and SQLite takes no lone surrogate.
    plain = json.loads(json.dumps(data), parse_constant=lambda _: None)
    return map_strings(well_formed, plain) if isinstance(plain, dict) else {}, body


def words_at(metadata: dict[str, Any], key: str) -> str | None:
    value = metadata.get(key)
    return value.strip() or None if isinstance(value, str) else None


def trust_of(metadata: dict[str, Any]) -> str:
    verified = metadata.get("verified")
    entries = verified if isinstance(verified, list) else [verified]
    verifiers = [by for entry in entries if isinstance(entry, dict) and (by := words_at(entry, "by"))]
    if any(by.startswith("human:") for by in verifiers):
        return "human-reviewed"
    return "machine-verified" if verifiers else "unverified"


def stale_after(metadata: dict[str, Any]) -> float | None:
    try:
        moment = datetime.fromisoformat(words_at(metadata, "stale_after") or "")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
