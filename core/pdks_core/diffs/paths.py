"""Read the paths in a diff's headers, whatever prefixes git was told to put before them."""

import codecs
import os
import re

_QUOTED = rb'"(?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"'
_USUAL_PREFIX = r"^[abciwo12]/"
NO_FILE = "/dev/null"


def read_path(written: bytes) -> str:
    quoted = re.match(_QUOTED, written)
    if quoted is None:
        return os.fsdecode(written.partition(b"\t")[0])
    return os.fsdecode(codecs.escape_decode(quoted[0][1:-1])[0])


def path_in_git_header(names: bytes, new_name: str | None) -> str | None:
    """Return the path of a file that is not renamed: what the names in `diff --git OLD NEW` share."""
    halves = (
        (read_path(names[: space.start()]), read_path(names[space.end() :]))
        for space in re.finditer(b" ", names)
    )
    pairs = [pair for pair in halves if new_name in (None, pair[1])]
    for depth in (0, 1, 2):
        for old, new in pairs:
            old_parts, new_parts = old.split("/", depth), new.split("/", depth)
            if len(old_parts) == len(new_parts) == depth + 1 and old_parts[-1] == new_parts[-1]:
                # With `--no-index`, a/ and b/ may be followed by two folders' names.
                return new_parts[-1] if depth < 2 or not _has_usual_prefix(new) else new[2:]
    return re.sub(_USUAL_PREFIX, "", pairs[0][1]) if len(pairs) == 1 else None


def without_prefix(name: str) -> str:
    return name[2:] if name.startswith(("a/", "b/")) else name


def _has_usual_prefix(name: str) -> bool:
    return re.match(_USUAL_PREFIX, name) is not None
