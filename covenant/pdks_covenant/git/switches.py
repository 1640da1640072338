"""Work out which branch a git command checks out, here or in a folder that it makes."""

from __future__ import annotations

import os
import re

from pdks_covenant.git.position import DETACHED, branch_named, is_head
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.git.commands import GitCommand
    from pdks_covenant.git.position import Position

PREVIOUS = "@{-1}"
RESETTING = "-B --force-create"
_CREATING = f"-b --create --orphan {RESETTING}"
_PLAIN_NAME = r"\w[\w-]*(?:[./](?!lock\b)\w[\w-]*)*"


class Switch:
    """What a command checks out."""

    def __init__(self, branch: str, *, folder: str = "", is_sure: bool = False) -> None:
        self.branch = branch
        """A name, DETACHED or PREVIOUS."""
        self.folder = folder
        """As typed, if the command makes a checkout there."""
        self.is_sure = is_sure
        """Whether nothing ordinary can make it fail."""


def switch_of(git: GitCommand, position: Position) -> Switch | None:
    if git.is_idle or git.subcommand not in _SWITCHES:
        return None
    return _SWITCHES[git.subcommand](git, position)


def _checkout(git: GitCommand, position: Position) -> Switch | None:
    options, operands = git.options, git.options.operands
    if created := options.value(_CREATING):
        return Switch(created, is_sure=all(map(is_head, operands)) and _is_free(created, position))
    if options.is_on("--detach"):
        return Switch(DETACHED)
    has_paths = options.after_dashes or options.has("--patch --ours --theirs --pathspec-from-file")
    if len(operands) != 1 or (has_paths and git.subcommand == "checkout") or is_head(operands[0]):
        return None
    if options.has("--track --no-track"):
        return Switch(operands[0].removeprefix("refs/").removeprefix("remotes/").partition("/")[2])
    if (branch := _branch_meant(operands[0], position)) is not None:
        return Switch(branch)
    if git.subcommand == "switch":
        return Switch(operands[0])
    if position.checkout.commit_of(operands[0]):
        return Switch(DETACHED)
    path = os.path.join(git.cwd or "", operands[0])
    if os.path.lexists(path) or operands[0].startswith(":") or position.checkout.tracks(path):
        return None
    # The line may fetch it first. If it does not, the command fails.
    return Switch(operands[0])


def branch_made(git: GitCommand) -> str:
    """Return the local branch that the command creates by name, if any."""
    options = git.options
    if git.does("branch") and git.operands and not options.has("--delete -D --list"):
        return git.operands[-1 if options.has("--move -M --copy -C") else 0]
    return options.value(_CREATING) if git.does("checkout", "switch", "worktree") else ""


def _branch_meant(word: str, position: Position) -> str | None:
    if word in ("-", PREVIOUS):
        return PREVIOUS
    if word.startswith(UNKNOWN):
        # Most often a variable that remembers where the line began.
        return position.checkout.branch
    if not is_known(word) or word in position.local_branches():
        return word
    return word if any(word in position.remote_branches(it) for it in position.remotes()) else None


def _is_free(name: str, position: Position) -> bool:
    return (
        bool(re.fullmatch(_PLAIN_NAME, name))
        and not position.checkout.is_mid_operation
        and not any(
            f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/")
            for other in position.local_branches()
        )
    )


def _worktree(git: GitCommand, position: Position) -> Switch | None:
    options = git.options
    if options.operands[:1] != ["add"] or len(options.operands) < 2:
        return None
    _, folder, *start = options.operands
    if options.is_on("--detach"):
        return Switch(DETACHED, folder=folder)
    if start and not options.has("-b -B"):
        return Switch(_branch_meant(start[0], position) or DETACHED, folder=folder)
    branch = options.value("-b -B") or os.path.basename(folder.rstrip("/"))
    is_empty = not os.path.lexists(os.path.join(git.cwd or "", folder))
    return Switch(
        branch, folder=folder, is_sure=is_empty and all(map(is_head, start)) and _is_free(branch, position)
    )


def _rebase(git: GitCommand, position: Position) -> Switch | None:
    named = rebased_revision(git)
    return None if named is None else Switch(_branch_meant(named, position) or DETACHED)


def rebased_revision(git: GitCommand) -> str | None:
    """Return what a rebase checks out first, if anything."""
    named = git.options.operands if git.options.is_on("--root") else git.options.operands[1:]
    return named[0] if named else None


def _rename(git: GitCommand, position: Position) -> Switch | None:
    names = git.options.operands
    is_current = len(names) == 1 or names[:-1] == [position.branch]
    return Switch(names[-1]) if git.options.has("--move -M") and is_current else None


def _symbolic_ref(git: GitCommand, _: Position) -> Switch | None:
    words = git.operands
    return Switch(branch_named(words[1])) if len(words) == 2 and words[0] == "HEAD" else None


def _stash(git: GitCommand, _: Position) -> Switch | None:
    return Switch(git.operands[1]) if git.operands[:1] == ["branch"] and len(git.operands) > 1 else None


_SWITCHES: dict[str, Callable[[GitCommand, Position], Switch | None]] = {
    "branch": _rename,
    "checkout": _checkout,
    "rebase": _rebase,
    "stash": _stash,
    "switch": _checkout,
    "symbolic-ref": _symbolic_ref,
    "worktree": _worktree,
}
