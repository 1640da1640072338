"""Check the one edit that a broken config allows: one that makes it load, and loses none of its rules."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.git.repository import GitError, Repository
from pdks_core.text import decode, normalised, some_of
from pdks_covenant.calls import JudgeRequest
from pdks_covenant.policy import Policy
from pdks_covenant.policy_types import GateData
from pdks_covenant.rulings import ADVISED, CHECK, Judgment, Ruling, Violation
from pdks_covenant.workspace import Workspace
from polydeukes.config.discovery import InvalidConfigError, require_name
from polydeukes.config.loading import load, load_if_valid

_SIDES = ("HEAD:", ":3:")
"""The last commit, and the other side of a conflict."""


@dataclass(frozen=True)
class ConfigRepair:
    """An allowed repair of the config, with the policy from before it broke."""

    judgment: Judgment
    earlier: Policy
    """The rules as git last had them; with none there, as repaired."""
    comparison: str


def check_repair(
    root: str, layer: str | None, request: JudgeRequest, broken: InvalidConfigError
) -> ConfigRepair:
    """Raise unless the request is such an edit."""
    name = require_name(root)
    before, after = _edit_of(name, Workspace(root), request, broken)
    try:
        repaired = load(root, layer, text=after).policy
    except PdksError as error:
        raise PdksError(f"{broken}\nThis edit would not repair it: {error}") from None
    committed = _committed(root, name)
    if lost := [each for policy in committed for each in _lost(policy, repaired, before)]:
        raise PdksError(
            f"{broken}\nThis edit would drop {some_of(list(dict.fromkeys(lost)), 10)}.",
            "Keep them. Only a person can take a rule out.",
        )
    differing = list(dict.fromkeys(each for policy in committed for each in _differing(policy, repaired)))
    comparison = "Please read it, as no commit has a version to compare it with."
    if committed:
        comparison = "It keeps every committed rule."
    if differing:
        comparison = f"These are no longer as committed: {some_of(differing, 10)}."
    headline = f"this edit repairs {name}, which did not load"
    judgment = Judgment([Ruling(ADVISED, CHECK, name, headline, [Violation(headline, name)])])
    return ConfigRepair(judgment, committed[0] if committed else repaired, comparison)


def _edit_of(
    name: str, workspace: Workspace, request: JudgeRequest, broken: InvalidConfigError
) -> tuple[str, str]:
    changes = [call.change for call in request.calls]
    change = changes[0] if len(changes) == 1 else None
    if (
        not change
        or change.kind != "modify"
        or workspace.relative(change.path) != name
        or change.post is None
    ):
        raise broken
    on_disk = decode(workspace.read_bytes(name) or b"")
    before = on_disk.text if on_disk else ""
    if normalised(change.pre or "") != before:
        raise broken
    return before, change.post


def _committed(root: str, name: str) -> list[Policy]:
    with suppress(GitError):
        repository = Repository.discover(Path(root))
        path = (Path(root).resolve().relative_to(repository.root) / name).as_posix()
        texts = (repository.ask("cat-file", "blob", side + path) for side in _SIDES)
        loaded = (load_if_valid(text.encode(errors="surrogateescape"), name) for text in texts if text)
        return [each.policy for each in loaded if each]
    return []


def _lost(earlier: Policy, repaired: Policy, broken_text: str) -> list[str]:
    """List what the repair loses.

    What the broken text no longer names was taken out by whoever wrote that.
    """
    gone = _names(earlier) - _names(repaired)
    lost = sorted(name for name in gone if name in broken_text)
    for event, gates in earlier.gates["events"].items():
        kept = [gate["id"] for gate in repaired.gates["events"].get(event, ())]
        lost += [gate["label"] for gate in gates if len(kept) < len(gates) and gate["id"] not in kept]
    return lost


def _differing(earlier: Policy, repaired: Policy) -> list[str]:
    rules, gates = repaired.data["rules"], {gate["id"] for gate in _gates(repaired)}
    return [
        *sorted(_names(earlier) - _names(repaired)),
        *(rule.id for rule in earlier.rules if rule.data not in rules),
        *(rule["id"] for rule in earlier.packs["rules"] if rule not in repaired.packs["rules"]),
        *(gate["label"] for gate in _gates(earlier) if gate["id"] not in gates),
    ]


def _names(policy: Policy) -> set[str]:
    packs = {rule["id"].partition(".")[0] for rule in policy.packs["rules"]}
    return {each["entry"] for each in policy.protected} | {rule.id for rule in policy.rules} | packs


def _gates(policy: Policy) -> list[GateData]:
    return [gate for gates in policy.gates["events"].values() for gate in gates]


def judge_repair(root: str, layer: str | None, request: JudgeRequest, broken: InvalidConfigError) -> Judgment:
    return check_repair(root, layer, request, broken).judgment
