"""Tell the agent and the person of protected files that have changed. We cannot know who wrote them."""

from __future__ import annotations

import os
import re
import stat
import subprocess

from pdks_core.text import some_of
from pdks_covenant.rulings import ADVISED, SHELL_MOD, WITNESSED
from polydeukes.config.discovery import NAMES
from polydeukes.git_hook_files.places import read_script
from polydeukes.hosts.registry import HOSTS
from polydeukes.project.file_states import MOST_FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from polydeukes.hooks.call import HookCall
    from polydeukes.project.file_states import FileState

_MOVES_OF_GIT = [f"git {verb}" for verb in ("checkout", "switch", "merge", "pull", "rebase", "cherry-pick")]
_HOW_TO_RESTORE = "`pdks restore` lists what they were before, and puts that back."


def compare(call: HookCall, noted: dict[str, Any] | None = None, *, git_moved: bool = False) -> None:
    """Say what has changed during the `noted` call; with none, what has newly changed since the last one."""
    was_held = set(call.watch.state["held"])
    told = [path for path in _update(call, noted, git_moved=git_moved) if noted or path not in was_held]
    if told:
        heading = (
            "This call, or someone meanwhile, changed protected files" if noted else "Protected files changed"
        )
        said = f"{heading}: {_names(call, told)}. They are left as they are."
        call.reply.notices.append(f"{said} {_HOW_TO_RESTORE}")
        call.reply.context.append(
            f"{said} The user may have written them, so do not undo that. You cannot commit these changes "
            "until the user's next message. If you caused them, say so; the user can run `pdks restore`."
        )


def report_interrupted(call: HookCall) -> None:
    """Tell the person what changed during a call that never ended."""
    if changed := _update(call):
        said = f"Protected files changed during or after an interrupted call: {_names(call, changed)}."
        call.reply.notices.append(f"{said} {_HOW_TO_RESTORE}")


def report_held(call: HookCall) -> None:
    """Tell the person of every protected file that is not as it was at their last message."""
    _update(call)
    if not (held := call.watch.state["held"]):
        return
    from polydeukes.hooks.turn_commits import held_but_committed

    said = [f"Protected files changed in this turn: {_names(call, held)}."]
    if committed := held_but_committed(call):
        said.append(f"A commit that is not pushed already holds {_names(call, committed)}.")
    said.append("Look at them before your next message, after which the agent can commit and push them.")
    call.reply.notices.append(" ".join([*said, _HOW_TO_RESTORE]))


def _update(call: HookCall, noted: dict[str, Any] | None = None, *, git_moved: bool = False) -> list[str]:
    review = _Review(call, noted, git_moved=git_moved)
    changed = call.watch.update(review.accepts)
    if changed is None:
        call.reply.notices.append(f"Protected folders have grown past {MOST_FILES:,} files.")
        return []
    rows = [(WITNESSED, SHELL_MOD, entry) for entry in review.allowed.values()]
    call.log(dict.fromkeys(rows + [(ADVISED, SHELL_MOD, entry) for entry in changed.values()]))
    configs = (*NAMES, *call.policy.packs["files"]) if review.allowed else ()
    if any(os.path.join(call.project.root, name) in review.allowed for name in configs):
        call.unpin_policy()
    return list(changed)


def _names(call: HookCall, paths: Iterable[str]) -> str:
    """Name the paths, but no folder of one that it names."""
    folders = set(map(os.path.dirname, paths := list(paths)))
    start = os.path.realpath(call.event.cwd or call.project.root)
    start = call.project.root if f"{start}/".startswith(f"{call.project.root}/") else start
    return some_of([os.path.relpath(path, start) for path in paths if path not in folders], 20)


class _Review:
    def __init__(self, call: HookCall, noted: dict[str, Any] | None, *, git_moved: bool) -> None:
        self._call = call
        self._began_ms = noted["at"] if noted else call.now_ms
        self._left_commit = _commit_in(noted["git"]) if noted and git_moved else None
        self.allowed: dict[str, str] = {}

    def accepts(self, path: str, entry: str, earlier: FileState | None) -> bool:
        name = os.path.relpath(path, self._call.project.root)
        if self._call.override.opens_path(entry, name, self._began_ms):
            self.allowed[path] = entry
            return True
        if writer := next((host for host in HOSTS.values() if name in host.self_written_files), None):
            before, now = self._content(earlier) or b"", read_script(path)
            return writer.hook_switches(before) == writer.hook_switches(now)
        if self._left_commit is None or not self._was_committed(name, earlier):
            return False
        return _only_moves_git(self._call) or self._is_as_in_an_older_commit(name)

    def _content(self, seen: FileState | None) -> bytes | None:
        if seen and stat.S_ISLNK(seen[1]):
            return os.fsencode(seen[2])
        return self._call.watch.copies.read(seen[2]) if seen else None

    def _was_committed(self, name: str, earlier: FileState | None) -> bool:
        """Say whether the commit that git left has the earlier content, so that nothing was lost."""
        if earlier is None or stat.S_ISDIR(earlier[1]):
            return True
        done = self._git("cat-file", "--filters", f"{self._left_commit}:./{name}")
        return done.returncode == 0 and done.stdout == self._content(earlier)

    def _is_as_in_an_older_commit(self, name: str) -> bool:
        """Say whether the file is clean and older than the call, as after `git switch b && make`."""
        if self._git("status", "--porcelain", "--ignored", "--", name).stdout:
            return False
        committed = self._git("log", "-1", "--format=%ct", "--", name).stdout
        return int(committed or 0) < self._began_ms // 1000

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
        return subprocess.run(command, cwd=self._call.project.root, capture_output=True)


def _only_moves_git(call: HookCall) -> bool:
    if not call.action.is_shell or call.analysis.unread:
        return False
    commands = call.analysis.commands
    moves = {it.written for it in commands if " ".join(it.words[:2]) in _MOVES_OF_GIT}
    return moves.issuperset(call.analysis.unknown)


def _commit_in(marks: list[str]) -> str | None:
    return next((mark for mark in marks[:2] if re.fullmatch("[0-9a-f]{40,64}", mark)), None)
