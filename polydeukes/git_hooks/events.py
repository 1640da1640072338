"""Turn what git gives a hook into the occasions that gates see."""

from __future__ import annotations

from pdks_core.text import decode
from pdks_covenant.gates.event import GateEvent
from polydeukes.gates.project_facts import ProjectFacts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_core.git.pushes import Update
    from pdks_covenant.gates.worktree import Worktree
    from pdks_covenant.policy import Policy
    from polydeukes.git_hooks.run import HookRun


class _Push(GateEvent):
    def __init__(self, update: Update) -> None:
        super().__init__("git:pre_push")
        self.git_actions = {"push", "force_push"} if update.is_forced else {"push"}
        self.pushed = [update.tip] if update.tip else []


def gate_events_of(run: HookRun, policy: Policy) -> Iterator[tuple[GateEvent, ProjectFacts]]:
    """Yield one for a commit, and one for each ref of a push."""
    if run.hook == "pre-push":
        yield from ((_Push(update), _facts_of(update, run, policy)) for update in run.updates)
        return
    gate_event, facts = GateEvent(run.event), ProjectFacts(run.project, policy)
    facts.look_at(lambda worktree: worktree.numstat("diff", "--cached"))
    if run.hook == "commit-msg" and run.argument:
        gate_event.message = _read_subject(run.argument, facts.worktree)
    yield gate_event, facts


def subject_of(message: str, markers: list[str]) -> str:
    marker = next((each for each in reversed(markers) if each != "auto"), "#")
    above_scissors = message.partition(f"{marker} ------------------------ >8 ------------------------")[0]
    return next(
        (
            line.rstrip()
            for line in above_scissors.split("\n")
            if line.strip() and not line.startswith(marker)
        ),
        "",
    )


def _read_subject(path: str, worktree: Worktree) -> str:
    markers = worktree.git("config", "--get-regexp", r"^core\.comment(char|string)$", allow=1)
    with open(path, "rb") as file:
        decoded = decode(file.read())
    return subject_of(decoded.text if decoded else "", [it.partition(" ")[2] for it in markers])


def _facts_of(update: Update, run: HookRun, policy: Policy) -> ProjectFacts:
    facts = ProjectFacts(run.project, policy)
    facts.branch = update.branch
    facts.look_at(lambda worktree: dict.fromkeys(worktree.inside(update.paths), 0))
    return facts
