"""Work out what a push does to each ref, from the lines that git gives its pre-push hook."""

from collections.abc import Iterator
from typing import NamedTuple

from pdks_core.git.repository import Repository, fields
from pdks_core.git.revisions import default_branch_refs, find_commit

_BRANCHES = "refs/heads/"
_PATHS_OF_EACH = ("-z", "--name-only", "--format=", "--no-renames", "--no-relative", "--root", "-c")


class Update(NamedTuple):
    """What a push does to one branch."""

    branch: str
    """The remote's name for it. Empty for a tag, or any other ref that is no branch."""
    tip: str | None
    """The commit that the ref moves to. None for a deletion, and for a new name of what the remote has."""
    paths: list[str]
    """What the pushed commits change. Of a merge, only what differs from every parent."""
    is_forced: bool


def read_updates(repository: Repository, remote: str, lines: str) -> Iterator[Update]:
    """Yield one for each line. `remote` is a remote's name, or an address."""
    # The first of a line's four fields is the source as it was typed, which may hold spaces.
    for record in (line.rsplit(" ", 3) for line in lines.split("\n")):
        if len(record) == 4:
            yield _update(repository, remote, *record[1:])


def _update(repository: Repository, remote: str, new: str, ref: str, old: str) -> Update:
    is_branch, existed = ref.startswith(_BRANCHES), bool(old.strip("0"))
    branch = ref.removeprefix(_BRANCHES) if is_branch else ""
    tip = find_commit(repository, new) if new.strip("0") else None
    if tip is None:
        return Update(branch, None, [], is_forced=False)
    before = find_commit(repository, old) if existed else None
    moves_on = before is not None and repository.ask("merge-base", "--is-ancestor", before, tip) is not None
    is_forced = existed and (not moves_on or ref.startswith("refs/tags/"))
    if before:
        # What a branch took over from the default one is not its own change.
        tracked = f"refs/remotes/{remote}/"
        defaults = [it for it in default_branch_refs(repository) if it.startswith(tracked)]
        known = [before, *(it for it in defaults if it != tracked + branch)]
    else:
        is_named = repository.ask("config", f"remote.{remote}.url") is not None
        known = [f"--remotes={remote}" if is_named else "--remotes"]
    span = (tip, "--not", *known, "--")
    if not existed and not repository.run("rev-list", "--max-count=1", *span):
        return Update(branch, None, [], is_forced=False)
    paths = dict.fromkeys(fields(repository.run("log", *_PATHS_OF_EACH, *span)))
    return Update(branch, tip, [path for path in paths if path], is_forced)
