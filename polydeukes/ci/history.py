"""Fetch as much history as a pull request needs, into a clone that may hold one commit."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pdks_core.errors import PdksError
from pdks_core.git.repository import GitError, Repository
from pdks_core.git.revisions import find_commit, is_shallow
from polydeukes.forges.forge import ForgeEvent

_DEPTHS = ("--depth=100", "--depth=1000", "--depth=10000", "--unshallow")
_TARGET_REF = "refs/polydeukes/target"


def compared_with(repository: Repository, event: ForgeEvent) -> str:
    """Return the commit of the target to compare with.

    The event's own commit may be one that the target had long ago. The test merge's parent is not.
    """
    if not all(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", commit) for commit in (event.head, event.against)):
        fix = "Run it on pull_request or merge_group, or in a merge request pipeline."
        raise PdksError(f"The event {event.name!r} has no change to verify.", fix)
    merge = event.merge_commit.isalnum() and repository.ask("cat-file", "commit", event.merge_commit)
    parents = re.findall(r"^parent (\w+)$", (merge or "").partition("\n\n")[0], re.MULTILINE)
    return parents[0] if parents[1:] == [event.head] else event.against


def target_tip(repository: Repository, event: ForgeEvent) -> str:
    tip = find_commit(repository, _TARGET_REF if event.target_branch else compared_with(repository, event))
    if tip is None or find_commit(repository, event.head) is None:
        raise PdksError("This clone lacks the commits of the pull request.", "Run `pdks ci prepare` first.")
    return tip


def fetch_change(repository: Repository, event: ForgeEvent) -> None:
    against = compared_with(repository, event)
    target = [f"+refs/heads/{event.target_branch}:{_TARGET_REF}"] if event.target_branch else []
    missing = [commit for commit in (against, event.head) if find_commit(repository, commit) is None]
    if not is_shallow(repository):
        # A depth would make a whole clone shallow.
        return _fetch(repository, [*missing, *target])
    for depth in _DEPTHS:
        _fetch(repository, [against, event.head, *target], depth)
        if _is_whole(repository, against, event.head):
            return None
    raise PdksError(f"{event.head[:12]} shares no history with its target.", "Rebase the pull request.")


@contextmanager
def git_settings(settings: Sequence[tuple[str, str]]) -> Iterator[None]:
    """Set git's config through the environment, where no file or process list shows a token."""
    first, before = int(os.environ.get("GIT_CONFIG_COUNT") or 0), dict(os.environ)
    for number, (key, value) in enumerate(settings, first):
        os.environ.update({f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value})
    os.environ["GIT_CONFIG_COUNT"] = str(first + len(settings))
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _fetch(repository: Repository, wanted: list[str], *flags: str) -> None:
    if not wanted:
        return
    quietly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--refmap=")
    try:
        repository.run("fetch", *quietly, *flags, "origin", *wanted)
    except GitError as error:
        cause = re.sub(r"(?<=://)\S*@", "", error.cause)
        raise PdksError(cause, "The job needs a token that can read the repository.") from None


def _is_whole(repository: Repository, one: str, other: str) -> bool:
    """Say whether enough history is there.

    A cut on either side could hide a nearer ancestor, and so blame the target's work on the author.
    """
    if repository.ask("merge-base", one, other) is None:
        return False
    cuts = (repository.common_dir / "shallow").read_text().split() if is_shallow(repository) else []
    return set(cuts).isdisjoint((repository.ask("rev-list", f"{one}...{other}") or "").split())
