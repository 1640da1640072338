"""Tell what a merge has put in a checkout from what someone has since done to it by hand."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.repository import RepositoryState

_RESULT = "AUTO_MERGE"
"""The tree that git's last merge wrote, with its conflict markers. Older strategies leave none."""
_MARKER = re.compile(r"([<|=>])\1{6}(?= |$)")
_MOST_COMPARED = 50


def left_by_merge(state: RepositoryState, files: set[str]) -> set[str]:
    """Return those of the files that merging again would bring back."""
    changes = state.changes
    if not files or not (changes.conflicted or state.checkout.is_mid_operation):
        return set()
    has_result = bool(state.ask("rev-parse", "-q", "--verify", _RESULT))
    same = files - changes.unstaged - changes.untracked - state.differing(_RESULT) if has_result else set()
    others = sorted(files & changes.conflicted - same)[:_MOST_COMPARED]
    same |= {name for name in others if _is_unresolved(state, name, has_result=has_result)}
    if state.checkout.is_mid_operation:
        return same
    # A stash is merged into what was staged, and may have been dropped since.
    return same & {name for stash in state.stashes[:_MOST_COMPARED] for name in state.files_of(stash)}


def merged_at(state: RepositoryState) -> int:
    """Return when git's last merge had written its files, in nanoseconds; 0 if that is unknown."""
    path = os.path.join(state.checkout.git_dir, _RESULT)
    return os.stat(path).st_mtime_ns if os.path.exists(path) else 0


def _is_unresolved(state: RepositoryState, name: str, *, has_result: bool) -> bool:
    """Return whether the file is one side of its conflict, or the conflict itself under any labels."""
    path = os.path.join(state.top, name)
    if not os.path.isfile(path):
        return True
    with open(path, "rb") as file:
        lines = _without_labels(os.fsdecode(file.read()).splitlines())
    sources = (":1", ":2", ":3", _RESULT)
    versions = [_without_labels(state.ask("cat-file", "blob", f"{it}:{name}")) for it in sources]
    if lines in versions or has_result:
        return lines in versions
    known = {line for version in versions for line in version}
    return "<" * 7 in lines and all(line in known or _MARKER.match(line) for line in lines)


def _without_labels(lines: list[str]) -> list[str]:
    return [line[:7] if _MARKER.match(line) else line for line in lines]
