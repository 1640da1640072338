"""Run the examples that a rule carries, through the real judge."""

import os
import re
from collections.abc import Iterator

from pdks_core.sections import Problem
from pdks_covenant.calls import SESSION, AgentSession, FileEdit, JudgedCall, JudgeRequest, Tools
from pdks_covenant.declarations.settings import CovenantSettings, RuleExample, RuleSettings
from pdks_covenant.judge import Judge
from pdks_covenant.policy import COMMAND_SOURCES, CONTENT_SOURCES, Policy, Rule
from pdks_covenant.rulings import SKIPPED, Ruling
from pdks_covenant.workspace import Workspace

_TOOLS = Tools(["Edit"], ["Bash"], ["command"])
_ROOT = os.path.join(os.sep, "example")
_NOW = 1_700_000_000_000


class _GivenFiles(Workspace):
    def __init__(self, files: dict[str, str]) -> None:
        super().__init__(_ROOT)
        self._files = files

    def read(self, path: str) -> str | None:
        return self._files.get(path)


def failed_examples(settings: CovenantSettings, policy: Policy) -> Iterator[Problem]:
    rules = {rule.id: rule for rule in policy.rules}
    for name, index, entry in settings.entries:
        for kind, examples in (("breaks", entry.examples.breaks), ("holds", entry.examples.holds)):
            for number, example in enumerate(examples):
                rulings = _rulings(
                    policy, rules[entry.id], _filled_in(example, rules[entry.id]), _any_path(entry)
                )
                if problem := _failure(rulings, must_break=kind == "breaks"):
                    yield (name, index, "examples", kind, number), problem


def _any_path(entry: RuleSettings) -> str:
    """Return a path with the ending that the rule's scope names, which tells `ignore` the language."""
    scope = entry.declare.scope.include if entry.declare and entry.declare.scope else entry.within or []
    ending = re.search(r"\.[({]?(\w+)[\w,|)}$?]*$", next(iter(scope), ""))
    return f"example.{ending[1]}" if ending else "example"


def _failure(rulings: list[Ruling], *, must_break: bool) -> str | None:
    spoken = [ruling for ruling in rulings if ruling.headline]
    if spoken and spoken[0].is_unjudged:
        return f"This example cannot be judged: {spoken[0].headline}."
    if not must_break:
        return f"This example should hold, but: {spoken[0].breaks[0].message}" if spoken else None
    if spoken:
        return None
    why = "is out of scope" if not rulings else "is skipped" if rulings[0].outcome == SKIPPED else "holds"
    return f"This example should break the rule, but it {why}."


def _filled_in(example: RuleExample, rule: Rule) -> RuleExample:
    if example.text is None:
        return example
    is_command, is_content = rule.reads & COMMAND_SOURCES, rule.reads & CONTENT_SOURCES
    return example.model_copy(
        update={"command" if is_command else "post" if is_content else "path": example.text}
    )


def _rulings(policy: Policy, rule: Rule, example: RuleExample, unnamed: str) -> list[Ruling]:
    data = rule.data
    if example.path is None and rule.is_scoped_by_path:
        data = {**data, "declaration": {**rule.declaration, "scope": {"source": "target.path", "as": ""}}}
    alone = Policy({**policy.data, "rules": [data], "protected": [], "witness": None})
    call = _call(example, unnamed)
    session = AgentSession(
        [{"text": text, "timestampMs": _NOW} for text in example.said],
        [{"name": "Bash", "args": {"command": line}, "succeeded": True} for line in example.ran],
    )
    paths = [call.change.path] if call.change else []
    request = JudgeRequest(
        [call],
        tools=_TOOLS,
        actor={"agentType": example.agent} if example.agent else {},
        session=session,
        changes=None if SESSION in rule.surfaces and "changes" not in rule.needs else paths + example.changes,
    )
    judgment = Judge(alone, request, _GivenFiles(example.files), _NOW).judge()
    return [
        ruling for ruling in judgment.rulings if ruling.label == rule.id and ruling.outcome != "witnessed"
    ]


def _call(example: RuleExample, unnamed: str) -> JudgedCall:
    if example.command is not None:
        return JudgedCall("Bash", {"command": example.command})
    pre, post = example.pre, example.post
    if pre is None and post is None:
        pre = post = ""
    kind = "create" if pre is None else "delete" if post is None else "modify"
    return JudgedCall("Edit", {}, FileEdit(kind, example.path or unnamed, pre, post))
