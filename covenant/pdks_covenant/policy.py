"""A config's covenants, compiled to plain data that can be cached and read without pydantic or yaml."""

from __future__ import annotations

from pdks_core.state import STATE_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.policy_types import GatesData, PacksData, PolicyData, RuleData

COMPILED = f"{STATE_FOLDER}/policy.json"
CONTENT_SOURCES = frozenset({"pre", "post", "state"})
FILE_SOURCES = CONTENT_SOURCES | {"target.path", "target.kind"}
COMMAND_SOURCES = frozenset({"command", "commands"})


class Rule:
    """One compiled discipline."""

    def __init__(self, data: RuleData) -> None:
        self.data = data
        self.id = data["id"]
        self.why = data["why"]
        self.blocks = data["enforce"] == "block"
        self.surfaces = data["surfaces"]
        self.declaration = data["declaration"]
        self.reads = frozenset(data["reads"])
        """The fixed sources that it reads or is scoped by, and the kinds of binding that it has."""
        self.needs = frozenset(data["needs"])
        """What a surface must offer: `changes`, a `person`, or `unknown` evidence, which none does."""
        self.witness_needs_person = data["witness_needs_person"]

    @property
    def is_about_files(self) -> bool:
        return bool(self.reads & FILE_SOURCES) and not self.reads & COMMAND_SOURCES

    @property
    def takes_commands(self) -> bool:
        return not self.is_about_files or "actor" in self.reads

    @property
    def is_scoped_by_path(self) -> bool:
        return bool(self.declaration.get("scope", {}).get("source") == "target.path")


class Policy:
    """A compiled config: its rules, gates, protected paths and witness."""

    def __init__(self, data: PolicyData) -> None:
        self.data = data
        self.rules = [Rule(rule) for rule in data["rules"]]
        self.gates = data["gates"]
        self.packs: PacksData = data.get("packs") or {"rules": [], "lists": {}, "files": []}
        self.drafts = data["drafts"]
        self.protected = data["protected"]
        self.witness = data["witness"]
        self.log_path = data["log_path"]
        self.git_posture = data["git_posture"]

    @property
    def has_git_hooks(self) -> bool:
        return any(event.startswith("git:") for event in self.gates["events"])

    def held_to(self, base: Policy) -> Policy:
        """Return this policy with base's rules and protected paths as base has them.

        A change may only add more.
        """
        taken = {rule.id for rule in base.rules}
        added = [rule.data for rule in self.rules if rule.id not in taken]
        protected = base.protected + [each for each in self.protected if each not in base.protected]
        rules, posture = base.data["rules"] + added, base.git_posture or self.git_posture
        return Policy({**self.data, "rules": rules, "protected": protected, "git_posture": posture})

    def added_to(self, earlier: Policy) -> Policy:
        """Return the earlier policy, with the rules, protected paths, gates and packs that this one adds."""
        held = self.held_to(earlier).data
        gates, packs = _joined(earlier.gates, self.gates), _joined_packs(earlier.packs, self.packs)
        return Policy(
            {
                **earlier.data,
                "rules": held["rules"],
                "protected": held["protected"],
                "gates": gates,
                "packs": packs,
            }
        )


def _joined(earlier: GatesData, later: GatesData) -> GatesData:
    events = {event: list(gates) for event, gates in earlier["events"].items()}
    for event, gates in later["events"].items():
        known = {gate["id"] for gate in events.setdefault(event, [])}
        events[event] += [gate for gate in gates if gate["id"] not in known]
    return {
        **earlier,
        "command_starts": _union(earlier["command_starts"], later["command_starts"]),
        "git_actions": _union(earlier["git_actions"], later["git_actions"]),
        "shared_branches": _union(earlier["shared_branches"], later["shared_branches"]),
        "reviews": _union(earlier["reviews"], later["reviews"]),
        "requirements": _union(earlier["requirements"], later["requirements"]),
        "weights": _union(earlier["weights"], later["weights"]),
        "rule_runners": _union(earlier["rule_runners"], later["rule_runners"]),
        "events": events,
        "vars": later["vars"] | earlier["vars"],
        "edited_paths": f"{earlier['edited_paths']}|{later['edited_paths']}",
    }


def _joined_packs(earlier: PacksData, later: PacksData) -> PacksData:
    known = {rule["id"] for rule in earlier["rules"]}
    return {
        "rules": earlier["rules"] + [rule for rule in later["rules"] if rule["id"] not in known],
        # A longer list may excuse more, so the earlier one stays as it is.
        "lists": later["lists"] | earlier["lists"],
        "files": _union(earlier["files"], later["files"]),
    }


def _union(earlier: list[Any], later: list[Any]) -> list[Any]:
    return earlier + [it for it in later if it not in earlier]
