"""Load the rules in `ai/rules/` for a hook. They are parsed once, and again when a file changes."""

from __future__ import annotations

import os

from pdks_covenant.gates.matching import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from pdks_covenant.gates.facts import Facts

    Data = dict[str, Any]


def rule_paths(root: str, folder: str) -> list[str]:
    place = os.path.join(root, folder)
    return [
        f"{folder}/{name}"
        for name in sorted(os.listdir(place) if os.path.isdir(place) else ())
        if name.endswith(".yaml")
    ]


def load_rules(facts: Facts) -> list[Data]:
    paths = rule_paths(facts.root, facts.gates["rules_folder"])
    stamp = ascii([(path, os.stat(os.path.join(facts.root, path)).st_ctime_ns) for path in paths])
    known = facts.records.shared.get("rules", {})
    if stamp not in known:
        from pdks_covenant.gates.config.rule_format import read_rules

        known = {stamp: read_rules({path: facts.workspace.read(path) for path in paths})}
        facts.records.change("rules", lambda _: known, is_shared=True)
    return list(known[stamp])


def in_scope(rules: list[Data], paths: Sequence[str] | None) -> list[Data]:
    """Return the rules whose scope holds one of the paths; for None, every rule."""
    return rules if paths is None else [rule for rule in rules if matching(rule["scope"], paths)]
