"""Work out what the names on a git command line stand for."""

from __future__ import annotations

import os

from pdks_covenant.shell.disk import FILE, FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def top_level(call: ProgramCall) -> str | None:
    folder = call.path(".")
    while folder and not call.disk.kind(os.path.join(folder, ".git")):
        folder = None if folder == os.path.dirname(folder) else os.path.dirname(folder)
    return folder


def matched_paths(call: ProgramCall, pathspecs: list[str]) -> list[str]:
    if any(word.startswith(":") for word in pathspecs):
        call.unknown()
        return []
    paths = []
    for word in pathspecs:
        if "*" in word and not call.kind(word) and (folder := call.path(".")):
            from pdks_covenant.shell.globs import matches

            below = call.disk.below(
                folder, lambda path: path.rpartition("/")[2] in (".git", "node_modules", ".venv")
            )
            paths += [path for path, kind in below if kind == FILE and matches(path, word.removeprefix("./"))]
        else:
            paths.append(word)
    return paths


def is_branch(call: ProgramCall, word: str) -> bool:
    """Return whether the word is a branch, which wins over a path.

    A packed one is not seen, so a bare folder name is in doubt.
    """
    if call.kind(f"{top_level(call)}/.git/refs/heads/{word}") == FILE:
        return True
    in_doubt = (
        call.kind(f"{top_level(call)}/.git/packed-refs") or call.kind(f"{top_level(call)}/.git") == FILE
    )
    return bool(in_doubt) and call.kind(word) == FOLDER and "/" not in word and "." not in word
