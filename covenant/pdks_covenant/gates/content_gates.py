"""Tell which gates judge the content that a step commits or pushes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.policy_types import GateCondition, GateData

VERDICT, COMMIT, TESTS = "verdict", "commit", "tests"
HOOK_STEPS = {"pre_commit": "commit", "pre_command": "push"}
"""By an agent's event, the git command whose hook can judge in its place."""


def kind_of_run(argv: list[str]) -> str | None:
    """Say whether a command is `pdks verify` itself, or its subcommand `commit` or `tests`."""
    if argv[:2] != ["pdks", "verify"]:
        return None
    if len(argv) == 2 or argv[2].startswith("-"):
        return VERDICT
    return argv[2] if argv[2] in (COMMIT, TESTS) else None


def needs_content(gate: GateData) -> bool:
    """Say whether the gate cannot be judged until it is known what goes out."""
    asks = any(condition["name"] == "verified" for condition in _conditions(gate["when"] + gate["unless"]))
    return asks or kind_of_run(gate["action"].get("command", [])) in (COMMIT, TESTS)


def git_hook_can_judge(gate: GateData, event: str) -> bool:
    """Say whether the gate needs the content, and nothing that a git hook cannot see, such as the line."""
    if event not in HOOK_STEPS or not needs_content(gate):
        return False
    others = [each for each in gate["when"] if not _holds_for_every(HOOK_STEPS[event], each)]
    names = {condition["name"] for condition in _conditions(others + gate["unless"])}
    return names.isdisjoint(("actor", "command", "git", "tool", "writes"))


def _holds_for_every(step: str, condition: GateCondition) -> bool:
    if condition["name"] == "command":
        return f"git {step}*" in condition["value"]
    return condition["name"] == "git" and step in condition["value"]


def _conditions(conditions: list[GateCondition]) -> Iterator[GateCondition]:
    for condition in conditions:
        yield condition
        if condition["name"] in ("not", "any"):
            yield from _conditions(condition["value"])
