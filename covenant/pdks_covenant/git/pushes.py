"""Work out which of a remote's branches a push writes to."""

from __future__ import annotations

from pdks_covenant.git.commands import (
    Refspec,
    destination_of,
    is_mirroring,
    pushed_refspecs,
    remote_of,
)
from pdks_covenant.git.position import branch_named, is_head, upstream_of
from pdks_covenant.shell.unknowns import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.git.commands import GitCommand
    from pdks_covenant.git.position import Position

_TO_UPSTREAM = ("upstream", "tracking")


def usual_remote(git: GitCommand, position: Position) -> str:
    keys = (f"branch.{position.branch}.pushRemote", "remote.pushDefault", f"branch.{position.branch}.remote")
    return next(filter(None, map(git.settings.value, keys)), "origin")


def pushed_branches(git: GitCommand, position: Position) -> list[str]:
    """Return the branches that the push updates, creates or deletes. `git` must have the stored config."""
    remote = remote_of(git, usual_remote(git, position))
    refspecs = pushed_refspecs(git, remote) or _by_default(git)
    refs = [ref for refspec in refspecs for ref in _destinations(refspec, git, position, remote)]
    return list(filter(None, map(branch_named, refs)))


def leased_branches(git: GitCommand, position: Position) -> list[str]:
    """Return the branches that `--force-with-lease` lets the push overwrite."""
    if not git.options.is_on("--force-with-lease"):
        return []
    leased = [branch_named(lease.partition(":")[0]) for lease in git.options.values("--force-with-lease")]
    covers_all = any(not name or name.startswith(UNKNOWN) for name in leased)
    return [branch for branch in pushed_branches(git, position) if covers_all or branch in leased]


def default_branches(git: GitCommand, position: Position) -> list[str]:
    """Return the remote's default branch if the clone knows it, or else the usual two."""
    prefix = f"refs/remotes/{remote_of(git, usual_remote(git, position))}/"
    target = position.checkout.refs.get(f"{prefix}HEAD", "")
    return [target.removeprefix(prefix)] if target.startswith(prefix) else ["main", "master"]


def _by_default(git: GitCommand) -> list[Refspec]:
    mode = git.settings.value("push.default")
    return [] if mode == "nothing" else [Refspec(":" if mode == "matching" else "HEAD")]


def _destinations(refspec: Refspec, git: GitCommand, position: Position, remote: str) -> list[str]:
    source, destination = refspec.source, refspec.destination
    if not source:
        return [destination] if destination else position.local_branches()
    if "*" in source:
        prunes = git.options.is_on("--prune") or is_mirroring(git, remote)
        names = [*position.local_branches(), *(position.remote_branches(remote) if prunes else ())]
        return [ref for name in names if (ref := destination_of(f"refs/heads/{name}", refspec))]
    if destination:
        return [_guessed(destination, position)]
    branch = position.branch if is_head(source) else _guessed(source, position)
    if not is_head(source) and _is_tag(branch, position):
        return []
    # `git push origin HEAD` goes to the same name, whatever the config says.
    is_named_head = is_head(source) and len(git.operands) > 1
    if git.settings.value("push.default") in _TO_UPSTREAM and not is_named_head:
        return [upstream_of(branch_named(branch), git.settings)[1] or branch]
    return [branch]


def _is_tag(name: str, position: Position) -> bool:
    return name not in position.local_branches() and bool(position.checkout.commit_of(f"refs/tags/{name}"))


def _guessed(name: str, position: Position) -> str:
    """Take an unknown name for the current branch: it is most often `$(git branch --show-current)`."""
    return position.branch if branch_named(name).startswith(UNKNOWN) else name
