"""List every gate of a config in the order of evaluation, with the guardrails spelled out as gates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pdks_core.sections import ConfigSection
from pdks_core.yaml12 import Location
from pdks_covenant.gates.config.patterns import branches_regex
from pdks_covenant.gates.config.settings import GateSettings, Guardrails
from pdks_covenant.gates.event import BRANCH_CHANGE

Data = dict[str, Any]
"""A part of the config as it was written."""

_POSTPONED = "The checks that run on a stop are postponed while subagents are at work."
_PROTECTED_BRANCH = (
    "The branch {branch} is protected. Make a new branch, and commit there and push that: "
    "`git switch -c NAME && ...`. Leave any merge into {branch}, and any other change to it, to the user."
)
_FORBIDDEN_GIT = {
    "force_push": (
        "A forced push can destroy others' work. Push without force, or use `--force-with-lease` on a topic "
        "branch. A person has to run any other forced push."
    ),
    "skip_hooks": (
        "This skips git's hooks. Run it with them, and fix what they report. If a hook itself is broken, "
        "tell the user."
    ),
}


@dataclass(frozen=True)
class Placed:
    """A gate as it was written, with its event and its place in the config."""

    event: str
    """A git hook's starts with `git:`."""
    at: Location
    entry: Data
    is_protection: bool = False

    @property
    def label(self) -> str:
        return str(
            self.entry.get("id") or f"{self.at[0]}.{self.at[1]}" + "".join(f"[{n}]" for n in self.at[2:])
        )

    @property
    def verb(self) -> str:
        return str(next(iter(self.entry["action"])))


def placed_gates(settings: GateSettings) -> list[Placed]:
    found = list(_from_guardrails(settings.guardrails))
    for section, prefix, events in (("on", "", settings.on), ("githooks", "git:", settings.githooks)):
        for event, gates in events:
            found += [
                Placed(prefix + event, (section, event, n), _written(gate)) for n, gate in enumerate(gates)
            ]
    waiting = [item.changed for item in settings.guardrails.run_on_stop if item.wait_agents]
    if waiting:
        changed = {"changed": [glob for globs in waiting for glob in globs or ()]} if all(waiting) else {}
        action = {"notify": {"message": _POSTPONED, "always": True}}
        entry = {"when": {"agents_are_running": True, **changed}, "action": action}
        found.append(Placed("stop", ("guardrails", "run_on_stop"), entry))
    return found


def _written(section: ConfigSection) -> Data:
    return section.model_dump(by_alias=True, exclude_unset=True)


def _from_guardrails(rails: Guardrails) -> Iterator[Placed]:
    for number, item in enumerate(rails.forbidden_commands):
        message = f"{item.reason or 'A person has to run this command.'}\n{{command}}"
        entry = {"when": {"command": [item.pattern]}, "action": {"block": {"message": message}}}
        yield Placed("pre_command", ("guardrails", "forbidden_commands", number), entry, is_protection=True)
    for action in dict.fromkeys(rails.forbidden_git):
        message = f"{_FORBIDDEN_GIT[action]}\n{{command}}"
        entry = {"when": {"git": [action]}, "action": {"block": {"message": message}}}
        at = ("guardrails", "forbidden_git", rails.forbidden_git.index(action))
        yield Placed("pre_command", at, entry, is_protection=True)
    if rails.protected_branches:
        when: Data = {"branch": branches_regex(rails.protected_branches)}
        entry = {"when": when, "action": {"block": {"message": _PROTECTED_BRANCH}}}
        yield Placed(BRANCH_CHANGE, ("guardrails", "protected_branches"), entry, is_protection=True)
    for key, event in (("format_on_edit", "post_edit"), ("run_on_stop", "stop")):
        for number, given in enumerate(map(_written, getattr(rails, key))):
            when = {name: given[name] for name in ("path", "changed") if name in given}
            when |= (
                {"agents_are_running": False} if event == "stop" and given.get("wait_agents", True) else {}
            )
            run = {"command": given["run"], **({"message": given["message"]} if "message" in given else {})}
            yield Placed(event, ("guardrails", key, number), {"when": when, "action": {"run": run}})
