"""Hold a command to the habits that the project has adopted."""

from __future__ import annotations

from pdks_covenant.habits.command_kinds import CommandKinds
from pdks_covenant.habits.rules import MinedRule
from pdks_covenant.habits.runs import HistoryEntry, runs_of
from pdks_covenant.rulings import ADVISED, BLOCKED, PASSED, WITNESSED, Judgment, Ruling, Violation
from polydeukes.hooks.history import entries_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.habits.runs import HistoryRun
    from pdks_covenant.policy_types import HabitRuleData
    from polydeukes.hooks.call import HookCall


def judge_habits(call: HookCall) -> Judgment:
    habits, event = call.policy.data["habits"], call.event
    rules = [(rule, each) for each in habits["rules"] if (rule := MinedRule.parse(each["rule"]))]
    vocabulary = CommandKinds(habits, (rule.subject for rule, _ in rules))
    if not vocabulary.may_matter(call.action.line):
        return Judgment([])
    entry = HistoryEntry(call.now_ms, event.call_id, event.tool, call.action.line)
    *_, run = runs_of(event.session, [*entries_of(call.history.rows), entry], vocabulary)
    rulings = [ruling for rule, adopted in rules for ruling in _ruling(rule, adopted, run)]
    for ruling in rulings:
        if ruling.outcome == BLOCKED and call.override.lifts(ruling):
            ruling.outcome = WITNESSED
    return Judgment(rulings)


def _ruling(rule: MinedRule, adopted: HabitRuleData, run: HistoryRun) -> Iterator[Ruling]:
    about = [step for step in run.steps if step.call is run.calls[-1] and rule.is_about(step)]
    if not (about and rule.is_enforceable):
        return
    subject = about[0].part.kind
    if not any(step in about for step in rule.stops(run)):
        yield Ruling(PASSED, rule.name, subject)
        return
    outcome = BLOCKED if adopted["enforce"] == "block" else ADVISED
    found = Violation(f"habit '{rule.name}': {rule.explain(about[0])}", None)
    found.relation, found.key, found.value = rule.pattern, run.calls[-1].id, subject
    why = f"this project kept it {adopted['holds']} of {adopted['of']} times" if adopted["of"] else ""
    yield Ruling(outcome, rule.name, subject, found.message, [found], why=why)
