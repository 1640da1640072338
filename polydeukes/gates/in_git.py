"""`pdks githook`: the gates that git runs for every committer."""

import os
import time
from pathlib import Path

from pdks_core.telemetry import timestamp
from pdks_core.text import decode
from pdks_covenant import reporting
from pdks_covenant.gates.keeper import Keeper
from pdks_covenant.gates.occasion import Occasion
from pdks_covenant.rulings import Judgment
from pdks_covenant.valve import Valve
from polydeukes.config.compiled import load_policy, log_of
from polydeukes.gates.project_facts import ProjectFacts
from polydeukes.hooks.places import projects_above


def refusals(hook: str, message_file: Path | None, root: str) -> list[str]:
    """Git runs its hooks at the top of the working tree, where `root` may be a folder."""
    project = next((each for each in projects_above(root) if each.root == os.path.realpath(root)), None)
    if project is None:
        return []
    policy, now_ms = load_policy(project.config_root), time.time() * 1000
    occasion, facts = Occasion(f"git:{hook.replace('-', '_')}"), ProjectFacts(project, policy)
    if occasion.event not in policy.gates["events"]:
        return []
    # Git gives these relative to the top. `commit -a` stages in an index of its own.
    for name in {"GIT_INDEX_FILE", "GIT_DIR"} & os.environ.keys():
        os.environ[name] = os.path.abspath(os.environ[name])
    if "GIT_DIR" in os.environ:
        os.environ.setdefault("GIT_WORK_TREE", project.top)
    facts.look_at(lambda worktree: worktree.numstat("diff", "--cached"))
    if message_file:
        markers = facts.worktree.git("config", "--get-regexp", r"^core\.comment(char|string)$", allow=1)
        decoded = decode(message_file.read_bytes())
        occasion.message = subject_of(
            decoded.text if decoded else "", [it.partition(" ")[2] for it in markers]
        )
    keeper = Keeper(facts, Valve(None, None, now_ms))
    keeper.keep(occasion)
    judgment = Judgment(keeper.rulings)
    reporting.redact(judgment)
    log_of(project.root, None, policy).append(timestamp(now_ms), reporting.rows(judgment))
    return [ruling.headline for ruling in judgment.spoken]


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
