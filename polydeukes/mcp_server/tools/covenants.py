"""Define the `covenant_check` and `explain` tools."""

from pathlib import Path

from pydantic import Field

from pdks_core.errors import PdksError
from pdks_core.snapshot import Selection
from polydeukes.checking.checking import UPHELD
from polydeukes.checking.explaining import explain
from polydeukes.config.loading import load
from polydeukes.mcp_server.dry_check import DryCheck
from polydeukes.mcp_server.tool import Answer, FilePath, McpTool, NoArguments, in_a_thread
from polydeukes.mcp_server.tools.verify import Change

_LARGEST_TEXT = 2_000_000


class Question(Change):
    command: str = Field("", max_length=100_000, description="A shell line that you mean to run.")
    path: FilePath = Field("", description="A file that you mean to write, from the project's root.")
    content: str | None = Field(None, max_length=_LARGEST_TEXT, description="With path: its whole new text.")
    diff: str = Field("", max_length=_LARGEST_TEXT, description="A unified diff that you mean to apply.")


def _check(root: Path, asked: Question) -> Answer:
    selection = Selection(asked.base or None, asked.head or None, asked.staged)
    if sum(map(bool, (asked.command, asked.path, asked.diff, selection != Selection()))) > 1:
        raise PdksError("It takes one question.", "Give command, or path, or diff, or revisions, or nothing.")
    if asked.content is not None and not asked.path:
        raise PdksError("`content` belongs to no file.", "Give `path` too.")
    check = DryCheck(str(root), posture="block", unattended=True)
    if asked.command:
        outcome = check.of_command(asked.command)
    elif asked.path:
        outcome = check.of_write(asked.path, asked.content)
    else:
        outcome = check.of_diff(asked.diff.encode) if asked.diff else check.of_git(selection)
    if outcome.error:
        raise PdksError(outcome.error)
    if outcome.code != UPHELD:
        headline = "BLOCKED: a covenant or a gate forbids this."
    elif check.undecided:
        headline = "UPHELD so far: nothing that could be judged blocks this. What is noted below still may."
    else:
        headline = "UPHELD: no covenant blocks this."
    lines = [headline, *outcome.text().splitlines()]
    lines += [note for note in outcome.judgment.notes if note not in lines]
    return Answer("\n".join(lines), {**outcome.data(), "undecided": list(check.undecided)})


def _explain(root: Path, _: NoArguments) -> Answer:
    loaded = load(str(root))
    text = "\n".join(explain(loaded))
    protected = [each["entry"] for each in loaded.policy.protected if not each.get("unlisted")]
    reasons = {rule.id: rule.why for rule in loaded.policy.rules if rule.why}
    lines = [text, "", f"Protected: {', '.join(protected)}", *(f"{it}: {why}" for it, why in reasons.items())]
    return Answer("\n".join(lines), {"text": text, "protected": protected, "why": reasons})


CHECK = McpTool(
    "covenant_check",
    "Ask whether the project's rules, protected paths and gates allow a step, without taking it: a shell "
    "line (command), a file write (path, with content), or a patch (diff). With none of these it judges "
    "the present change. Nothing is run, written or logged, so gates that run a command and rules about "
    "earlier steps are only named.",
    Question,
    in_a_thread(_check),
)
EXPLAIN = McpTool(
    "explain",
    "List what binds your work here: protected paths, each rule with its reason and whether it blocks, and "
    "the gates before a commit or a stop.",
    NoArguments,
    in_a_thread(_explain),
)
