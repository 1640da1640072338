"""Ask git about the commits of the present turn. One may have got past our git hook."""

import os
from itertools import takewhile
from pathlib import Path

from pdks_core.git.repository import Repository, fields
from polydeukes.hooks.call import HookCall

_MOST_COMMITS = 100


def held_but_committed(call: HookCall) -> list[str]:
    """List the held paths that a commit of this turn changes, and that no remote has yet."""
    if not call.project.git_dir or not (held := call.watch.state["held"]):
        return []
    repository, since = Repository.discover(Path(call.project.root)), _began(call)
    question = ("log", "-z", "--format=", "--name-only", "--no-renames", f"--since=@{since}")
    changed = fields(repository.run(*question, "HEAD", "--not", "--remotes", allow=(0, 128)))
    return sorted(held.keys() & {os.path.join(call.project.top, path) for path in changed})


def commit_before_turn(call: HookCall, repository: Repository) -> str:
    """Name the commit on which the turn's own latest commits were made."""
    log = repository.ask("log", "--first-parent", "--format=%at %P", f"-{_MOST_COMMITS}") or ""
    commits = (line.split() for line in log.splitlines())
    own = list(takewhile(lambda it: len(it) == 2 and int(it[0]) > _began(call), commits))
    return own[-1][1] if own else "HEAD"


def _began(call: HookCall) -> int:
    return int(call.watch.state["since_ns"] // 10**9)
