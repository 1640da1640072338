"""Turn what git gives a hook into the occasions that gates see."""

from __future__ import annotations

import os

from pdks_core.text import decode
from pdks_covenant.gates.occasion import Occasion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from pdks_core.git.pushes import Update
    from pdks_covenant.gates.worktree import Worktree
    from polydeukes.gates.project_facts import ProjectFacts

_LARGEST_INPUT = 100_000_000


class _Push(Occasion):
    def __init__(self, update: Update) -> None:
        super().__init__("git:pre_push")
        self.git_actions = {"push", "force_push"} if update.is_forced else {"push"}
        self.pushed = [update.tip] if update.tip else []


def occasions_of(
    hook: str, arguments: list[str], new_facts: Callable[[], ProjectFacts]
) -> Iterator[tuple[Occasion, ProjectFacts]]:
    """Yield one for a commit, and one for each ref of a push."""
    if hook == "pre-push":
        yield from _of_push(arguments, new_facts)
        return
    occasion, facts = Occasion(f"git:{hook.replace('-', '_')}"), new_facts()
    facts.look_at(lambda worktree: worktree.numstat("diff", "--cached"))
    if hook == "commit-msg" and arguments:
        occasion.message = _read_subject(arguments[0], facts.worktree)
    yield occasion, facts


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


def _of_push(
    arguments: list[str], new_facts: Callable[[], ProjectFacts]
) -> Iterator[tuple[Occasion, ProjectFacts]]:
    from pathlib import Path

    from pdks_core.git.pushes import read_updates
    from pdks_core.git.repository import Repository
    from polydeukes.cli.flags import read_stdin

    lines = os.fsdecode(read_stdin(_LARGEST_INPUT))
    for update in read_updates(Repository.discover(Path(new_facts().root)), "".join(arguments[:1]), lines):
        facts = new_facts()
        _look_at_update(facts, update)
        yield _Push(update), facts


def _look_at_update(facts: ProjectFacts, update: Update) -> None:
    facts.branch = update.branch
    facts.look_at(lambda worktree: dict.fromkeys(worktree.inside(update.paths), 0))
