"""Index the lines that a change removes, so that finding what moved needs few files to be parsed."""

import re
from collections.abc import Callable

from pdks_core.snapshot import Snapshot


def files_by_removed_word(
    snapshot: Snapshot, is_wanted: Callable[[str], bool]
) -> dict[str, list[tuple[str, str]]]:
    """Return, by word, the wanted files that lost a line with it, each as its paths on base and on head."""
    found: dict[str, list[tuple[str, str]]] = {}
    for change in snapshot.changes:
        if change.old_path and is_wanted(change.old_path):
            removed = " ".join(line for hunk in change.hunks for line in hunk.removed)
            for word in set(re.findall(r"[\w$]+", removed)):
                found.setdefault(word, []).append((change.old_path, change.path))
    return found
