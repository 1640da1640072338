"""Apply the gates of one hook call, in order. Their rulings are overridden and logged like any other."""

from __future__ import annotations

import re
from functools import cached_property
from zlib import crc32

from pdks_core.errors import PdksError
from pdks_covenant.gates.conditions import ConditionEvaluator
from pdks_covenant.gates.content_gates import COMMIT, VERDICT, git_hook_can_judge, kind_of_run
from pdks_covenant.gates.event import STOPS
from pdks_covenant.gates.facts import NotJudgedError
from pdks_covenant.rulings import ADVISED, ASKED, BLOCKED, NOBODY_TO_ASK, PASSED, WITNESSED, Ruling, Violation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.gates.event import GateEvent
    from pdks_covenant.gates.facts import Facts
    from pdks_covenant.gates.loop_guard import LoopGuard
    from pdks_covenant.gates.verbs import Verbs
    from pdks_covenant.policy_types import GateData
    from pdks_covenant.witness import WitnessOverride


class GateEvaluator:
    """Applies gates to events, and collects their rulings and the texts to tell."""

    def __init__(self, facts: Facts, override: WitnessOverride, *, can_ask: bool = False) -> None:
        """Prepare to judge. Unless the caller `can_ask` a person, an `ask` is a block."""
        self.facts = facts
        self._override = override
        self._can_ask = can_ask
        self.approved: set[tuple[str, str]] = set()
        """The asks to which a person has said yes for this step, each by its label and its subject."""
        self.rulings: list[Ruling] = []
        self.notices: list[str] = []
        self.due: dict[str, dict[str, str]] = {"inject": {}, "notify": {}}
        """Texts to tell. The caller notes them with `note_told`, if they get through."""

    def apply(self, gate_event: GateEvent, *, protections_only: bool = False) -> bool:
        """Apply the event's gates, and return whether all passed. A release by the loop guard is no pass."""
        gates = self.facts.gates["events"].get(gate_event.event, ())
        chosen = [it for it in gates if it["is_protection"] or not protections_only]
        return self.apply_these(chosen, gate_event)

    def apply_these(self, gates: list[GateData], gate_event: GateEvent) -> bool:
        guard, is_clear = self._loop_guard(gate_event) if gates else None, True
        for gate in gates:
            conditions = ConditionEvaluator(gate, gate_event, self.facts)
            if git_hook_can_judge(gate, gate_event.event) and self.facts.is_left_to_git(gate_event):
                continue
            if (gate["label"], gate_event.subject) in self.approved or not conditions.apply():
                continue
            if gate_event.path and gate_event.event != "pre_read" and self.facts.is_ignored(gate_event.path):
                break
            ruling = self._perform(gate, gate_event, conditions, guard)
            self.rulings += [ruling] if ruling else []
            is_clear = is_clear and (ruling is None or ruling.outcome in (PASSED, WITNESSED))
            if ruling and ruling.outcome == BLOCKED:
                break
        if guard:
            guard.close()
        return is_clear

    def note_told(self, verb: str) -> None:
        if self.due[verb]:
            self.facts.records.change(verb, lambda told: told | dict.fromkeys(self.due[verb], True))

    @cached_property
    def _verbs(self) -> Verbs:
        from pdks_covenant.gates.verbs import Verbs

        return Verbs(self.facts)

    def _loop_guard(self, gate_event: GateEvent) -> LoopGuard | None:
        if gate_event.event not in STOPS:
            return None
        from pdks_covenant.gates.loop_guard import LoopGuard

        return LoopGuard(self.facts, gate_event)

    def _perform(
        self, gate: GateData, gate_event: GateEvent, conditions: ConditionEvaluator, guard: LoopGuard | None
    ) -> Ruling | None:
        verb, subject, can_block = gate["verb"], gate_event.subject, gate_event.can_block
        is_judged = True
        try:
            if verb in self.due:
                texts = self._verbs.texts_due(gate, gate_event, conditions)
                self.due[verb] |= texts
                return Ruling(PASSED, gate["label"], subject) if texts else None
            if guard:
                guard.begin()
            reason = (self._verbs.run if verb == "run" else self._verbs.block)(gate, gate_event, conditions)
        except NotJudgedError as error:
            reason, is_judged = str(error), False
        except PdksError as error:
            # Rules that do not load must not block their own repair.
            is_repair = gate_event.path.startswith(self.facts.gates["rules_folder"] + "/")
            reason = f"{gate['label']} cannot be applied. Fix this first:\n{error}"
            can_block = can_block and verb not in self.due and not is_repair
        if reason is None:
            return Ruling(PASSED, gate["label"], subject)
        outcome, is_spent = BLOCKED if can_block else ADVISED, False
        if is_judged and (conditions.asked_for_verdict or _runs_verify(gate)):
            reason, is_spent = self._with_verdict(gate, gate_event, reason)
        is_question = outcome == BLOCKED and verb == "ask"
        if is_question and self._can_ask:
            outcome = ASKED
        elif outcome == BLOCKED and self._override.lifts(_to_lift(gate, gate_event, subject)):
            outcome, reason = WITNESSED, f"A person allowed this: {reason}"
        elif is_question:
            reason = f"{reason}\n{NOBODY_TO_ASK} Tell the user, who can take the step themselves."
        elif guard and can_block and (guard.releases(gate) or is_spent):
            outcome = ADVISED
            self.notices.append(
                f"The agent may stop although {gate['label']} still fails, as it could not meet it:"
            )
        found = Violation(reason, None)
        found.relation, found.key, found.value = verb, gate_event.event, reason.partition("\n")[0]
        return Ruling(outcome, gate["label"], subject, reason, [found])

    def _with_verdict(self, gate: GateData, gate_event: GateEvent, reason: str) -> tuple[str, bool]:
        """Return the reason with what the ledger says, and whether the agent has used up its retries."""
        attestation, records = self.facts.attestation(gate_event), self.facts.records
        if not _runs_verify(gate):
            parts = [reason, attestation.advice]
        elif attestation.details:
            # The verdict has the whole of what the run's last lines would repeat.
            parts = [re.split(r"(?m)^pdks verify\b", reason)[0].strip(), attestation.details]
        else:
            parts = [reason]
        if attestation.is_refuted:
            records.put("refuted", attestation.tree, True)
        rounds = len(records.session.get("refuted", {}))
        is_spent = attestation.is_refuted and rounds > self.facts.gates["retries"]
        if is_spent:
            parts.append(f"This is refutation {rounds} in a row. Try no further: stop, and show the user.")
        return "\n\n".join(filter(None, parts)), is_spent


def _runs_verify(gate: GateData) -> bool:
    return kind_of_run(gate["action"].get("command", [])) in (VERDICT, COMMIT)


def _to_lift(gate: GateData, gate_event: GateEvent, subject: str) -> Ruling:
    """Return the ruling that a person would have to override.

    A command that is forbidden or asked about is allowed as it was typed, and not with every other.
    """
    line = f"{crc32(gate_event.line.strip().encode(errors='replace')):08x}"
    is_for_the_line = gate["is_protection"] or (gate["verb"] == "ask" and subject == gate_event.event)
    return Ruling(BLOCKED, gate["label"], subject, paths=[line] if is_for_the_line else [])
