"""Apply the gates that a command line decides alone, where there is no session and no working tree."""

from __future__ import annotations

from pdks_covenant.gates.conditions import ConditionEvaluator
from pdks_covenant.gates.facts import Facts
from pdks_covenant.gates.placeholders import filled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.event import GateEvent
    from pdks_covenant.policy_types import GateCondition, GateData, GatesData

_ABOUT_THE_LINE = ("command", "git", "actor")


class _NoFacts(Facts):
    """Knows no branch and no change, so their placeholders have no value."""

    def __init__(self) -> None:
        pass

    def variable(self, name: str) -> None:
        return None

    def measures(self, scope: list[str]) -> None:
        return None


def line_gates(gates: GatesData) -> list[GateData]:
    """Return the gates that always stop a command for what it says, or for who runs it."""
    return [
        gate
        for gate in gates["events"].get("pre_command", ())
        if gate["verb"] in ("block", "ask")
        and not gate["action"].get("once")
        and all(map(_is_about_the_line, [*gate["when"], *gate["unless"]]))
    ]


def refusal_of(gates: list[GateData], gate_event: GateEvent) -> str | None:
    """Return the message of the first of these line gates that applies."""
    for gate in gates:
        conditions = ConditionEvaluator(gate, gate_event, _NoFacts())
        if conditions.apply():
            return f"{gate['label']}: {filled(gate['action']['message'], conditions.value_of)}"
    return None


def _is_about_the_line(condition: GateCondition) -> bool:
    if condition["name"] in ("not", "any"):
        return all(map(_is_about_the_line, condition["value"]))
    return condition["name"] in _ABOUT_THE_LINE
