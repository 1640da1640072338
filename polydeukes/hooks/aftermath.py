"""After a call: what it did to protected files all the same. It needs no config, which may be one of them."""

from __future__ import annotations

import os

from pdks_core.telemetry import timestamp
from pdks_core.text import some_of
from pdks_covenant.rulings import ADVISED, BLOCKED, SHELL_MOD, WITNESSED
from pdks_covenant.valve import Valve
from polydeukes.config.compiled import log_at
from polydeukes.hooks.git_marks import git_marks
from polydeukes.hooks.own_files import LOCAL_SETTINGS, switches
from polydeukes.hooks.survey import survey
from polydeukes.hooks.watch import Watch, version_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from polydeukes.hooks.step import Step

_SLACK_MS = 10_000


def compare(step: Step) -> None:
    watch = Watch(step.project, step.event)
    noted = watch.end()
    if not noted:
        return
    git_moved = git_marks(step.project) != noted["git"]
    if not git_moved:
        step.began_ns = noted["began_ns"]
    if version_at(watch.compiled) not in (noted["compiled"], None):
        os.unlink(watch.compiled)
    if version_at(watch.ledger) != noted["ledger"] and (
        problem := _harm_to_ledger(watch.ledger, noted["ledger"])
    ):
        step.reply.blocks.append(f"During this call, {problem}. Only a person may do that: tell the user.")
    now = survey(step.project.root, noted["entries"], noted["places"])
    if now is None:
        step.reply.blocks.append(
            "This call added more files to protected folders than can be compared. Tell the user."
        )
    elif now != noted["files"]:
        _put_back(step, watch, noted, now, git_moved=git_moved)


def _harm_to_ledger(path: str, before: str | None) -> str | None:
    size, now = int((before or "0").partition("-")[0]), version_at(path)
    if now is None or int(now.partition("-")[0]) <= size:
        return "the ledger was edited or removed"
    with open(path, "rb") as file:
        file.seek(size)
        return "a finding was dismissed" if b'"kind": "dismissal"' in file.read() else None


def _put_back(
    step: Step, watch: Watch, noted: dict[str, Any], now: dict[str, list[Any]], *, git_moved: bool
) -> None:
    from polydeukes.hooks.restoring import differing, restore

    root, before = step.project.root, noted["files"]
    changed = [
        path
        for path in differing(before, now, watch.copies)
        if _is_the_calls_doing(step, watch, path, before)
    ]
    entries = {path: (before.get(path) or now[path])[0] for path in changed}
    valves = [Valve(noted["witness"], step.history, at) for at in (noted["at"], step.now_ms)]
    opened = {
        entry for entry in set(entries.values()) if any(valve.opens(SHELL_MOD, entry) for valve in valves)
    }
    paths = [path for path in changed if entries[path] not in opened]

    def names(chosen: list[str]) -> str:
        return some_of([os.path.relpath(path, root) for path in chosen], 20)

    if paths and git_moved:
        said = f"This call changed protected files: {names(paths)}. Git moved meanwhile, so they stay."
        step.reply.context.append(f"{said} Tell the user, unless that is what they asked for.")
        step.reply.notices.append(said)
    elif paths:
        kept = os.path.join(
            step.project.state, "kept", f"{timestamp(step.now_ms).replace(':', '')}-{os.getpid()}"
        )
        failed = restore(paths, before, watch.copies, root, kept)
        outcome = f"These could not be put back: {names(failed)}." if failed else "They have been put back."
        where = f" What the call wrote is kept in {kept}" if os.path.isdir(kept) else ""
        advice = "Go on without that change; if it is needed, ask the user to make it."
        step.reply.blocks.append(
            f"This call changed protected files: {names(paths)}. {outcome}{where}\n{advice}"
        )
    outcome = ADVISED if git_moved else BLOCKED
    rows = [
        (WITNESSED if entry in opened else outcome, SHELL_MOD, entry)
        for entry in dict.fromkeys(entries.values())
    ]
    log_at(root, None, noted["log_path"]).append(timestamp(step.now_ms), rows)


def _is_the_calls_doing(step: Step, watch: Watch, path: str, before: dict[str, list[Any]]) -> bool:
    """Not what the host or a person wrote while the call waited for permission."""
    took = step.event.payload.get("duration_ms")
    if isinstance(took, int | float) and os.path.lexists(path):
        changed_at = os.lstat(path).st_ctime_ns / 1e6
        if changed_at < step.now_ms - took - _SLACK_MS:
            return False
    if path == os.path.join(step.project.root, *LOCAL_SETTINGS.split("/")):
        copy = os.path.join(watch.copies, before[path][2]) if path in before else ""
        return switches(_bytes_at(copy)) != switches(_bytes_at(path))
    return True


def _bytes_at(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read()
