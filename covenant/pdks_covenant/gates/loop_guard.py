"""Limit how often a stop is refused on the same content. Codex has no limit of its own."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.event import GateEvent
    from pdks_covenant.gates.facts import Facts
    from pdks_covenant.policy_types import GateData

MOST_IN_A_ROW = 25
"""Whatever the content: an agent that changes a line each time would else never be let go."""


class LoopGuard:
    """Counts the refusals of a stop, and lets the agent go when there have been too many."""

    def __init__(self, facts: Facts, gate_event: GateEvent) -> None:
        self._facts = facts
        self._who = f"{gate_event.event} {gate_event.actor}"
        self._began_on: str | None = None
        self._counts: dict[str, int] = {}
        self._has_refused = False

    def begin(self) -> None:
        """Note the content before the first run, which may change it."""
        self._began_on = self._began_on or self._content()

    def releases(self, gate: GateData) -> bool:
        records, name = self._facts.records, f"{gate['id']} {self._who}"
        self._counts[name] = records.session.get("refusals", {}).get(f"{name} {self._began_on}", 0) + 1
        in_a_row = records.session.get("in_a_row", {}).get(self._who, 0)
        is_due = self._counts[name] > self._facts.gates["retries"] or in_a_row >= max(
            MOST_IN_A_ROW, self._facts.gates["retries"]
        )
        # A refusal that cannot be counted could repeat for ever.
        self._has_refused = not is_due and records.put("in_a_row", self._who, in_a_row + 1)
        return not self._has_refused

    def close(self) -> None:
        """Save the counts under the content that the stop ends with, which its own runs may have changed."""
        records = self._facts.records
        if self._counts:
            counts = {f"{name} {self._content()}": count for name, count in self._counts.items()}
            records.change("refusals", lambda old: old | counts)
        if not self._has_refused and records.session.get("in_a_row", {}).get(self._who):
            records.put("in_a_row", self._who, 0)

    def _content(self) -> str:
        return self._facts.fingerprint([]) or "unknown"
