"""Find the edit that took a name away."""

import re
from collections.abc import Sequence

from pdks_core.snapshot import Snapshot


def spot_of_removal(
    snapshot: Snapshot, name: str, paths: Sequence[str], line: int | None
) -> tuple[str, int] | None:
    """Return the place in head's numbering, or None if no edit of base's `paths` removes that word.

    The first path defined the name, on `line`. The others passed it on.
    """
    changes = filter(None, map(snapshot.change_at, paths))
    hunks = [(change, hunk) for change in changes for hunk in change.hunks]
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    for change, hunk in sorted(
        hunks, key=lambda it: not (it[0].old_path == paths[0] and line in it[1].old_lines)
    ):
        if word.search("\n".join(hunk.removed)):
            return change.path, hunk.new_start if change.new_path else line or 1
    return None


def first_edit(snapshot: Snapshot, paths: Sequence[str]) -> tuple[str, int] | None:
    changes = filter(None, map(snapshot.change_at, paths))
    return next(((change.path, max(hunk.new_start, 1)) for change in changes for hunk in change.hunks), None)
