"""Decide whether a gate's conditions hold at an event, and what its placeholders stand for."""

from __future__ import annotations

import re

from pdks_covenant.gates.matching import matching, runs
from pdks_covenant.gates.placeholders import filled, filled_glob
from pdks_covenant.gates.tool_names import matches_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.event import GateEvent
    from pdks_covenant.gates.facts import Facts
    from pdks_covenant.policy_types import GateCondition, GateData

_MEASURES = ("changed_lines", "changed_files", "risk_score")


class ConditionEvaluator:
    """Evaluates one gate's conditions at one event. Each condition is the method of its name."""

    def __init__(self, gate: GateData, gate_event: GateEvent, facts: Facts) -> None:
        self._gate = gate
        self._gate_event = gate_event
        self._facts = facts
        self.asked_for_verdict = False

    def apply(self) -> bool:
        unless = self._gate["unless"]
        return all(map(self._holds, self._gate["when"])) and not (unless and all(map(self._holds, unless)))

    def value_of(self, name: str) -> str | None:
        gate_event, facts = self._gate_event, self._facts
        if name in _MEASURES:
            measured = facts.measures(self.globs(self._gate["scope"]))
            return str(measured[name]) if measured else "?"
        if name in ("commit", "subject"):
            return facts.worktree.last_commit(name)
        given = {"path": gate_event.path, "command": gate_event.line, "message": gate_event.message}
        if name == "tool" and gate_event.tool_names and name not in facts.gates["vars"]:
            return gate_event.tool_names[0]
        return given[name] if name in given else facts.variable(name)

    def globs(self, regexes: list[str]) -> list[str]:
        return [filled_glob(regex, self.value_of) for regex in regexes]

    def _holds(self, condition: GateCondition) -> bool:
        name, value = condition["name"], condition["value"]
        if name in _MEASURES:
            measured = self._facts.measures(self.globs(condition["scope"]))
            return measured is None or measured[name] >= value
        return bool(getattr(self, f"_{name}")(value, condition))

    def _texts(self, templates: list[str]) -> list[str]:
        return [filled(template, self.value_of) for template in templates]

    def _not(self, nested: list[GateCondition], _: GateCondition) -> bool:
        return not all(map(self._holds, nested))

    def _any(self, nested: list[GateCondition], _: GateCondition) -> bool:
        return any(map(self._holds, nested))

    def _actor(self, names: list[str], _: GateCondition) -> bool:
        return self._gate_event.actor in self._texts(names)

    def _path(self, globs: list[str], _: GateCondition) -> object:
        return matching(self.globs(globs), [self._gate_event.path])

    def _tool(self, patterns: list[str], _: GateCondition) -> bool:
        return matches_tool(patterns, self._gate_event.tool_names)

    def _exit(self, code: int, _: GateCondition) -> bool:
        return self._gate_event.exit_code == code

    def _command(self, patterns: list[str], condition: GateCondition) -> bool:
        analysis = self._gate_event.analysis
        wildcards = (filled(it.strip().replace("[", "[[]"), self.value_of, _as_literal) for it in patterns)
        return analysis is not None and any(
            runs(it, analysis, must_decide=condition["must_decide"]) for it in wildcards
        )

    def _git(self, actions: list[str], condition: GateCondition) -> bool:
        from pdks_covenant.git.commands import actions_of, git_commands

        gate_event = self._gate_event
        commands = git_commands(gate_event.analysis) if gate_event.analysis else []
        judged = (command for command in commands if command.decides_exit or not condition["must_decide"])
        return not gate_event.git_actions.union(*map(actions_of, judged)).isdisjoint(actions)

    def _writes(self, globs: list[str], _: GateCondition) -> object:
        return matching(self.globs(globs), self._facts.written_by(self._gate_event))

    def _branch(self, patterns: list[str], _: GateCondition) -> object:
        return re.search(patterns[0], self._facts.branch)

    def _var(self, names: list[str], _: GateCondition) -> bool:
        return all(map(self._facts.variable, names))

    def _message(self, patterns: list[str], _: GateCondition) -> bool:
        return any(
            re.search(filled(it, self.value_of, re.escape), self._gate_event.message) for it in patterns
        )

    def _agents_are_running(self, wanted: bool, _: GateCondition) -> bool:
        return self._facts.records.others_are_running(self._gate_event.agent_id) == wanted

    def _changed(self, globs: list[str], _: GateCondition) -> object:
        changed = self._facts.changed()
        return changed is None or matching(self.globs(globs), [*changed, *self._about_to_change()])

    def _about_to_change(self) -> list[str]:
        """Return the files that the line writes before it commits: one line can edit a file and commit it."""
        return self._facts.written_by(self._gate_event) if self._gate_event.event == "pre_commit" else []

    def _file(self, globs: list[str], condition: GateCondition) -> bool:
        paths = matching(self.globs(globs), self._facts.worktree.files())
        if condition["contains"] is None:
            return bool(paths)
        wanted = filled(condition["contains"], self.value_of)
        return any(wanted in (self._facts.workspace.read(path) or "").replace("\r\n", "\n") for path in paths)

    def _finished(self, kinds: list[str], condition: GateCondition) -> bool:
        if matching(self.globs(condition["scope"]), self._about_to_change()):
            return False
        return all(
            self._facts.has_finished(kind, self.globs(condition["scope"])) for kind in self._texts(kinds)
        )

    def _finished_since_commit(self, kinds: list[str], _: GateCondition) -> bool:
        ended = self._facts.records.session.get("ended_on", {})
        return all(ended.get(kind) == self._facts.worktree.head for kind in self._texts(kinds))

    def _verified(self, wanted: bool, _: GateCondition) -> bool:
        self.asked_for_verdict = True
        return self._facts.attestation(self._gate_event).is_attested == wanted


def _as_literal(value: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", value)
