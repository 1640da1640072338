"""Tell the agent and the person of protected files that have changed. We cannot know who wrote them."""

from __future__ import annotations

import os
import re
import stat
import subprocess

from pdks_core.text import some_of
from pdks_covenant.rulings import ADVISED, SHELL_MOD, WITNESSED
from polydeukes.config.discovery import NAMES
from polydeukes.hooks.own_files import LOCAL_SETTINGS, switches
from polydeukes.project.file_states import MOST_FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from polydeukes.hooks.call import HookCall
    from polydeukes.project.file_states import Seen

_MOVES_OF_GIT = [f"git {verb}" for verb in ("checkout", "switch", "merge", "pull", "rebase", "cherry-pick")]
_HOW_TO_RESTORE = "`pdks restore` lists what they were before, and puts that back."


def compare(step: HookCall, call: dict[str, Any] | None = None, *, git_moved: bool = False) -> None:
    """Says what has changed during `call`; with none, what has newly changed since the last one."""
    was_held = set(step.watch.state["held"])
    told = [path for path in _update(step, call, git_moved=git_moved) if call or path not in was_held]
    if told:
        lead = (
            "This call, or someone meanwhile, changed protected files" if call else "Protected files changed"
        )
        said = f"{lead}: {_names(step, told)}. They are left as they are."
        step.reply.notices.append(f"{said} {_HOW_TO_RESTORE}")
        step.reply.context.append(
            f"{said} The user may have written them, so do not undo that. You cannot commit these changes "
            "until the user's next message. If you caused them, say so; the user can run `pdks restore`."
        )


def report_interrupted(step: HookCall) -> None:
    """Tells the person what changed during a call that never ended."""
    if changed := _update(step):
        said = f"Protected files changed during or after an interrupted call: {_names(step, changed)}."
        step.reply.notices.append(f"{said} {_HOW_TO_RESTORE}")


def report_held(step: HookCall) -> None:
    """Tells the person of every protected file that is not as it was at their last message."""
    _update(step)
    if not (held := step.watch.state["held"]):
        return
    from polydeukes.hooks.turn_commits import held_but_committed

    said = [f"Protected files changed in this turn: {_names(step, held)}."]
    if committed := held_but_committed(step):
        said.append(f"A commit that is not pushed already holds {_names(step, committed)}.")
    said.append("Look at them before your next message, after which the agent can commit and push them.")
    step.reply.notices.append(" ".join([*said, _HOW_TO_RESTORE]))


def _update(step: HookCall, call: dict[str, Any] | None = None, *, git_moved: bool = False) -> list[str]:
    review = _Review(step, call, git_moved=git_moved)
    changed = step.watch.update(review.accepts)
    if changed is None:
        step.reply.notices.append(f"Protected folders have grown past {MOST_FILES:,} files.")
        return []
    rows = [(WITNESSED, SHELL_MOD, entry) for entry in review.allowed.values()]
    step.log(dict.fromkeys(rows + [(ADVISED, SHELL_MOD, entry) for entry in changed.values()]))
    if any(os.path.join(step.project.root, name) in review.allowed for name in NAMES):
        step.unpin_policy()
    return list(changed)


def _names(step: HookCall, paths: Iterable[str]) -> str:
    """Names the paths, but no folder of one that it names."""
    folders = set(map(os.path.dirname, paths := list(paths)))
    start = os.path.realpath(step.event.cwd or step.project.root)
    start = step.project.root if f"{start}/".startswith(f"{step.project.root}/") else start
    return some_of([os.path.relpath(path, start) for path in paths if path not in folders], 20)


class _Review:
    def __init__(self, step: HookCall, call: dict[str, Any] | None, *, git_moved: bool) -> None:
        self._step = step
        self._began_ms = call["at"] if call else step.now_ms
        self._left_commit = _commit_in(call["git"]) if call and git_moved else None
        self.allowed: dict[str, str] = {}

    def accepts(self, path: str, entry: str, earlier: Seen | None) -> bool:
        name = os.path.relpath(path, self._step.project.root)
        if self._step.valve.opens_path(entry, name, self._began_ms):
            self.allowed[path] = entry
            return True
        if name == LOCAL_SETTINGS:
            return switches(self._content(earlier) or b"") == switches(_bytes_at(path))
        if self._left_commit is None or not self._was_committed(name, earlier):
            return False
        return _only_moves_git(self._step) or self._is_as_in_an_older_commit(name)

    def _content(self, seen: Seen | None) -> bytes | None:
        if seen and stat.S_ISLNK(seen[1]):
            return os.fsencode(seen[2])
        return self._step.watch.copies.read(seen[2]) if seen else None

    def _was_committed(self, name: str, earlier: Seen | None) -> bool:
        """If so, git's move from one commit to another has lost nothing."""
        if earlier is None or stat.S_ISDIR(earlier[1]):
            return True
        done = self._git("cat-file", "--filters", f"{self._left_commit}:./{name}")
        return done.returncode == 0 and done.stdout == self._content(earlier)

    def _is_as_in_an_older_commit(self, name: str) -> bool:
        """As after `git switch other && make test`: clean, and last changed before the call."""
        if self._git("status", "--porcelain", "--ignored", "--", name).stdout:
            return False
        committed = self._git("log", "-1", "--format=%ct", "--", name).stdout
        return int(committed or 0) < self._began_ms // 1000

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
        return subprocess.run(command, cwd=self._step.project.root, capture_output=True)


def _only_moves_git(step: HookCall) -> bool:
    if not step.action.is_shell or step.analysis.unread:
        return False
    commands = step.analysis.commands
    moves = {it.written for it in commands if " ".join(it.words[:2]) in _MOVES_OF_GIT}
    return moves.issuperset(step.analysis.unknown)


def _commit_in(marks: list[str]) -> str | None:
    return next((mark for mark in marks[:2] if re.fullmatch("[0-9a-f]{40,64}", mark)), None)


def _bytes_at(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read()
