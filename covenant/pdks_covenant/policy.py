"""A config's covenants, compiled to plain data that can be cached and read without pydantic or yaml."""

from __future__ import annotations

from pdks_core.state import STATE_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.policy_types import RuleData, WitnessData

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

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.rules = [Rule(rule) for rule in data["rules"]]
        self.gates: dict[str, Any] = data["gates"]
        self.drafts: list[str] = data["drafts"]
        self.protected: list[dict[str, Any]] = data["protected"]
        """Each has its `entry`, the `surfaces` that it binds and, for a glob, a `pattern`."""
        self.witness: WitnessData | None = data["witness"]
        self.log_path: str | None = data["log_path"]
        self.git_posture: str | None = data["git_posture"]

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
        kept = {"rules": base.data["rules"] + added, "protected": protected}
        return Policy({**self.data, **kept, "git_posture": base.git_posture or self.git_posture})

    def added_to(self, earlier: Policy) -> Policy:
        """Return the earlier policy, with the rules, protected paths and gates that this one adds."""
        held = self.held_to(earlier).data
        added = {"rules": held["rules"], "protected": held["protected"]}
        return Policy({**earlier.data, **added, "gates": _joined(earlier.gates, self.gates)})


def _joined(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    events = {event: list(gates) for event, gates in earlier["events"].items()}
    for event, gates in later["events"].items():
        known = {gate["id"] for gate in events.setdefault(event, [])}
        events[event] += [gate for gate in gates if gate["id"] not in known]
    lists = {name: value for name, value in earlier.items() if isinstance(value, list)}
    return {
        **earlier,
        **{name: value + [it for it in later[name] if it not in value] for name, value in lists.items()},
        "events": events,
        "vars": later["vars"] | earlier["vars"],
        "edited_paths": f"{earlier['edited_paths']}|{later['edited_paths']}",
    }
