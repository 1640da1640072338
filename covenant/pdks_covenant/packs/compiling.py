"""Compile packs into a policy."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import cast

from pdks_covenant.calls import CHANGE_SET, SESSION
from pdks_covenant.gates.config.settings import Guardrails
from pdks_covenant.packs.format import CommandShape, Pack, PackRule
from pdks_covenant.packs.names import longest_piece
from pdks_covenant.policy import Policy
from pdks_covenant.policy_types import PackRuleData, PacksData, ProtectedEntry

SHIPPED = ("git", "files", "secrets", "tests")
_PYTHONS = ("python", "python2", "python3", *(f"python3.{minor}" for minor in range(6, 21)))


def shipped_file(name: str) -> Path:
    return Path(__file__).with_name("shipped") / f"{name}.yaml"


def is_path(entry: str) -> bool:
    return entry.endswith((".yaml", ".yml"))


def rule_ids(pack: Pack) -> dict[str, PackRule]:
    return {f"{pack.name}.{rule.id}": rule for rule in pack.rules}


def add_packs(policy: Policy, packs: Mapping[str, Pack], guardrails: Guardrails) -> Policy:
    """Return the policy with the packs' rules. The project's own packs are protected, like the config."""
    if not guardrails.packs:
        return policy
    lists: dict[str, list[str]] = {}
    for pack in packs.values():
        for name, entries in pack.lists.items():
            lists.setdefault(name, []).extend(entries)
    rules = [
        _rule(name, rule, guardrails.pack_rules.get(name, rule.action), lists)
        for pack in packs.values()
        for name, rule in rule_ids(pack).items()
        if guardrails.pack_rules.get(name) != "off"
    ]
    files = [str(PurePosixPath(entry)) for entry in guardrails.packs if is_path(entry)]
    own: list[ProtectedEntry] = [
        {"entry": path, "surfaces": [SESSION, CHANGE_SET], "is_config": True} for path in files
    ]
    compiled: PacksData = {"rules": rules, "lists": lists, "files": files}
    return Policy({**policy.data, "protected": policy.protected + own, "packs": compiled})


def _rule(name: str, rule: PackRule, action: str, lists: dict[str, list[str]]) -> PackRuleData:
    globs = (glob.lower() for key in rule.mentions for glob in lists.get(key, ()))
    pieces = set(map(longest_piece, globs))
    hints = sorted(piece for piece in pieces if not any(other in piece for other in pieces - {piece}))
    data = {**rule.model_dump(exclude={"mentions"}), "id": name, "action": action, "hints": hints}
    shapes = [shape.model_copy(update={"run": _spellings(shape.run)}) for shape in rule.commands]
    data["commands"] = [shape.model_dump(exclude_defaults=True) for shape in shapes]
    programs: dict[str, list[str]] = {}
    for shape in shapes:
        for words in map(str.split, shape.run):
            program = " ".join(words[:2]) if words[0] == "git" else words[0]
            for each in _PYTHONS if program in ("python", "python3") else [program]:
                programs[each] = sorted({*programs.get(each, ()), *_needed_words(words, shape)})
    prefixes = [re.split(r"[*?[]", it)[0] for it in programs if it == "git" or re.search(r"[*?[]", it)]
    return cast(PackRuleData, {**data, "programs": programs, "prefixes": prefixes})


def _spellings(runs: list[str]) -> list[str]:
    """Add the other usual way to start the same thing."""
    others = [
        (r"^python3? (?:\S*/)?(?=\S+\.py\b)", ""),
        (r"^(?=\S+\.py\b)", "python "),
        (r"^docker compose\b", "docker-compose"),
        (r"^docker-compose\b", "docker compose"),
    ]
    return list(dict.fromkeys([*runs, *(re.sub(old, new, run) for run in runs for old, new in others)]))


def _needed_words(run: list[str], shape: CommandShape) -> list[str]:
    """Return words of which a fitting command holds one. Git's options have too many spellings."""
    options = [option.partition("=")[0].lower() for option in shape.options]
    if shape.operands:
        return [longest_piece(glob).lower() for glob in shape.operands]
    if run[0] != "git" and options:
        # A short option may stand anywhere in a cluster.
        return [option if len(option) > 2 else " -" for option in options]
    return [run[-1].lower().rpartition("/")[2] if len(run) > 1 else run[0].lower().removesuffix("3")]
