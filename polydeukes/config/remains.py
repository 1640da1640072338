"""Find what must still hold of a config that does not load."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress

from pdks_core.errors import PdksError
from pdks_core.state import load_json
from pdks_covenant.policy import COMPILED, Policy
from pdks_covenant.workspace import Workspace
from polydeukes.config.discovery import NAMES

_RULE = "secrets.read"
_LISTS = ("secret_files", "maybe_secret_files", "public_files")
_LISTS_THE_PACK = r"""packs["']?\s*:\s*(?:\[[^\]]*?|(?:-.*\s+)*?-\s*["']?)(?<![\w./-])secrets(?![\w./-])"""
_LEVEL = r"""secrets\.read["']?\s*:\s*["']?(block|ask|advise|off)\b"""


def config_text(root: str) -> str:
    """Return the config's text with no comments; empty if it cannot be read."""
    with suppress(PdksError):
        return re.sub(r"(?m)(^|\s)#.*", "", "\n".join(Workspace(root).read(name) or "" for name in NAMES))
    return ""


def secrets_policy(root: str) -> Policy | None:
    """Return a policy of just the rule against reading secrets, if the text or the last load has it."""
    from polydeukes.config.loading import parse

    text = config_text(root)
    level = [*re.findall(_LEVEL, text), "block"][0] if re.search(_LISTS_THE_PACK, text) else "off"
    lists: dict[str, list[str]] = {}
    # The cache may be of another version, so no rule of it is run.
    with suppress(LookupError, TypeError, AttributeError):
        last = load_json(os.path.join(root, COMPILED))["policy"]["packs"]
        lists = {key: list(map(str, last["lists"][key])) for key in _LISTS}
        level = {it["id"]: it["action"] for it in last["rules"]}[_RULE]
    if level not in ("block", "ask", "advise"):
        return None
    config = {"guardrails": {"packs": ["secrets"], "pack_rules": {_RULE: level}}}
    policy = parse(json.dumps(config), NAMES[0]).policy
    policy.packs["rules"] = [{**it, "hints": []} for it in policy.packs["rules"] if it["id"] == _RULE]
    for key, names in lists.items():
        policy.packs["lists"][key] += names
    return policy
