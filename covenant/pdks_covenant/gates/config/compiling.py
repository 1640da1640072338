"""Compile the gates' part of the policy."""

import re
from typing import Any

from pdks_core.digest import digest
from pdks_covenant.gates.config.expansion import Data, Placed, placed_gates
from pdks_covenant.gates.config.patterns import branches_regex, glob_regex, re2_as_python
from pdks_covenant.gates.config.settings import GateSettings
from pdks_covenant.gates.config.soundness import conditions_in
from pdks_covenant.gates.event import BRANCH_CHANGE
from pdks_covenant.gates.tool_names import is_about_tools
from pdks_covenant.git.branches import CHANGES
from pdks_covenant.git.commands import SUBCOMMANDS_OF_ACTION
from pdks_covenant.policy_types import GateCondition, GateData, GatesData

_CHEAPEST_FIRST = (
    *(
        "actor",
        "tool",
        "path",
        "exit",
        "command",
        "git",
        "writes",
        "branch",
        "var",
        "message",
        "agents_are_running",
        "changed",
    ),
    *(
        "file",
        "changed_files",
        "changed_lines",
        "risk_score",
        "not",
        "any",
        "finished_since_commit",
        "finished",
        "verified",
    ),
)
_USUAL_RETRIES = 3


def compile_gates(settings: GateSettings) -> GatesData:
    events: dict[str, list[GateData]] = {}
    reviews: list[list[Any]] = []
    gates = placed_gates(settings)
    for gate in gates:
        events.setdefault(gate.event, []).append(_compiled(gate, reviews))
    return {
        "events": events,
        "edited_paths": "|".join(_needed(events.get("pre_edit", []), "path")),
        "command_starts": _command_starts(events),
        "git_actions": sorted({action for gate in gates for action in _git_actions(gate)}),
        "shared_branches": [
            branches_regex([name.removeprefix("origin/")])
            for name in (*settings.guardrails.protected_branches, *settings.base_branch)
        ],
        "reviews": reviews,
        "requirements": settings.requirements,
        "vars": {name: re2_as_python(variable.branch) for name, variable in settings.vars.items()},
        "weights": [[glob_regex(glob), weight] for glob, weight in settings.risk.weights.items()],
        "rules_folder": settings.rules.path,
        "rule_runners": [[glob_regex(glob), argv] for glob, argv in settings.rules.run.items()],
        "retries": settings.max_stop_retries or _USUAL_RETRIES,
    }


def _git_actions(gate: Placed) -> list[str]:
    conditions = conditions_in({key: gate.entry.get(key, {}) for key in ("when", "unless")})
    return [action for _, name, value in conditions if name == "git" for action in value]


def _command_starts(events: dict[str, list[GateData]]) -> list[str]:
    """Return the texts with one of which a command must start, for any gate to apply before it runs.

    A gate about tools is found by the tool's name instead.
    """
    starts = ["git commit"] if "pre_commit" in events else []
    if BRANCH_CHANGE in events:
        starts += [f"git {name}" for name in CHANGES]
    for gate in (gate for gate in events.get("pre_command", []) if not is_about_tools(gate["when"])):
        actions = list(filter(None, _needed([gate], "git")))
        if actions:
            starts += [f"git {name}" for action in actions for name in SUBCOMMANDS_OF_ACTION[action]]
        else:
            starts += [re.split(r"[*?{]", pattern.strip())[0] for pattern in _needed([gate], "command")]
    return list(dict.fromkeys(starts))


def _needed(gates: list[GateData], name: str) -> list[str]:
    """Return a condition's values, one of which must match for any of the gates to apply.

    `""` matches all.
    """
    values = (next((each["value"] for each in gate["when"] if each["name"] == name), [""]) for gate in gates)
    return ["" if name == "path" and "{" in value else value for each in values for value in each]


def _compiled(gate: Placed, reviews: list[list[Any]]) -> GateData:
    when = gate.entry.get("when", {})
    scope = list(map(glob_regex, when.get("changed", ())))
    return {
        "label": gate.label,
        # A line number would change with every edit above it.
        "id": digest(gate.event, gate.entry)[:16],
        "is_protection": gate.is_protection,
        "scope": scope,
        "when": _conditions(when, [], [], reviews),
        "unless": _conditions(gate.entry.get("unless", {}), [], scope, reviews),
        "verb": gate.verb,
        "action": gate.entry["action"][gate.verb],
    }


def _conditions(
    written: Data, scope: list[str], fallback: list[str], reviews: list[list[Any]]
) -> list[GateCondition]:
    """Compile conditions, cheapest first.

    The scope of each is the nearest `changed`; failing that, for `finished`, it is that of `when`.
    """
    scope = list(map(glob_regex, written.get("changed", ()))) or scope
    found = []
    for name in (name for name in _CHEAPEST_FIRST if name in written):
        value = written[name]
        if name in ("not", "any"):
            value = _conditions(value, scope, fallback, reviews)
        elif name in ("path", "changed", "file", "writes"):
            value = list(map(glob_regex, value))
        elif name in ("branch", "message"):
            value = list(map(re2_as_python, [value] if name == "branch" else value))
        condition: GateCondition = {
            "name": name,
            "value": value,
            "scope": scope or (fallback if name == "finished" else []),
        }
        reviews += [[kind, condition["scope"]] for kind in value] if name.startswith("finished") else []
        if name == "file":
            condition["contains"] = written.get("contains")
        elif name in ("command", "git"):
            condition["must_decide"] = "exit" in written
        found.append(condition)
    return found
