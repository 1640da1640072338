"""Describe the gates in words, for `pdks explain`, and as a Mermaid chart."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pdks_covenant.gates.config.expansion import Placed, placed_gates
from pdks_covenant.gates.config.settings import AgentEvents, GateSettings, GitHookEvents
from pdks_covenant.gates.config.soundness import conditions_in
from pdks_covenant.gates.event import BLOCKING_EVENTS, BRANCH_CHANGE
from polydeukes.hosts.base import ADVICE, EXIT_CODE, SIDE_EVENTS
from polydeukes.hosts.registry import HOSTS

_ORDER = [BRANCH_CHANGE, *AgentEvents.model_fields, *(f"git:{event}" for event in GitHookEvents.model_fields)]


def parts_of(gate: Placed) -> list[str]:
    action = gate.entry["action"][gate.verb]
    kind = next(key for key in ("command", "rules", "text", "file", "message") if key in action)
    what = (
        " ".join(action[kind])
        if kind == "command"
        else f"{kind} {action[kind]}"
        if kind in ("rules", "file")
        else action[kind]
    )
    return [
        *(f"{key} {_conditions(gate.entry[key])}" for key in ("when", "unless") if gate.entry.get(key)),
        f"{gate.verb}: {' '.join(what.split())}",
        *(f"({flag})" for flag in ("once", "always") if action.get(flag)),
        *([f"from guardrails.{gate.at[1]}"] if gate.at[0] == "guardrails" else []),
    ]


def _conditions(conditions: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            return f"({_conditions(value)})"
        return (
            " | ".join(value)
            if isinstance(value, list)
            else str(value).lower()
            if isinstance(value, bool)
            else str(value)
        )

    return ", ".join(f"{name}: {shown(value)}" for name, value in conditions.items())


def explain_gates(settings: GateSettings) -> Iterator[str]:
    gates = sorted(placed_gates(settings), key=lambda gate: _ORDER.index(gate.event))
    if gates:
        yield f"\ninput: agent hooks and git hooks · gates {len(gates)}"
    for gate in gates:
        yield f"  gate     {gate.event:<14} {gate.label} · {' · '.join(parts_of(gate))}"
        yield from (f"           cannot be enforced on {limit}" for limit in _limits(gate))
        if gate.verb == "ask":
            yield f"           blocks where nobody can be asked: {_without_a_prompt(gate)}"


def _without_a_prompt(gate: Placed) -> str:
    if gate.event.startswith("git:"):
        return "an agent's git, and git with no terminal"
    return ", ".join([*(name for name, host in HOSTS.items() if not host.has_prompt), "any headless run"])


def _limits(gate: Placed) -> Iterator[str]:
    if gate.event.startswith("git:"):
        return
    used = {
        name for _, name, _ in conditions_in({key: gate.entry.get(key, {}) for key in ("when", "unless")})
    }
    if gate.verb in ("inject", "notify"):
        yield from _hosts_without(ADVICE)
    elif gate.event == "prompt" or gate.event not in BLOCKING_EVENTS:
        ending = "; the command still runs" if gate.verb == "run" else ""
        yield from (limit + ending for limit in _hosts_without(SIDE_EVENTS))
    if "exit" in used or gate.event == "post_commit":
        yield from _hosts_without(EXIT_CODE)


def _hosts_without(need: str) -> list[str]:
    return [host.limits[need] for host in HOSTS.values() if need in host.limits]


def mermaid(settings: GateSettings) -> str:
    gates = [gate for gate in placed_gates(settings) if not gate.event.startswith("git:")]
    rails = [[f"protected file: {glob}"] for glob in settings.guardrails.protected_files]
    groups = {"guardrails": rails + [parts_of(gate) for gate in gates if gate.is_protection]}
    for event in _ORDER:
        groups[event] = [parts_of(gate) for gate in gates if gate.event == event and not gate.is_protection]
    lines, count = ["flowchart TD"], 0
    for name, nodes in groups.items():
        if nodes:
            names = [f"n{count + at}" for at in range(len(nodes))]
            count += len(nodes)
            lines.append(f"  subgraph {name}")
            lines += [
                f'    {node}["{"<br/>".join(map(_as_label, parts))}"]'
                for node, parts in zip(names, nodes, strict=True)
            ]
            lines += [*(f"    {one} --> {other}" for one, other in pairwise(names)), "  end"]
    return "\n".join(lines)


def _as_label(text: str) -> str:
    return re.sub("[<>&#`]", lambda mark: f"#{ord(mark[0])};", text.replace('"', "'"))
