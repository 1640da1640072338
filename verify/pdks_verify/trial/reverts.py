"""Find the commits of base's history that a change takes back, by their content."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pdks_core.change import FileChange
from pdks_core.git.diff import changed_paths, compare
from pdks_core.git.objects import Tree
from pdks_core.git.revisions import LoggedCommit, commits_touching
from pdks_core.snapshot import Snapshot
from pdks_core.text import squash
from pdks_verify.file_kinds import is_generated, is_manifest, is_product, is_prose

_MOST_COMMITS = 200


@dataclass(frozen=True)
class Reverted:
    """A commit that the change takes back."""

    commit: LoggedCommit
    before: Tree
    after: Tree
    changes: tuple[FileChange, ...]


def reverted_commits(snapshot: Snapshot, message: str) -> list[Reverted]:
    """List them newest first. A commit that `message` says is reverted may be undone only in large part."""
    paths = {path for change in snapshot.changes for path in change.paths if _counts(path)}
    if not (snapshot.base_commit and paths):
        return []
    store, candidates, named = snapshot.base.store, [], []
    for commit in commits_touching(snapshot.repository, snapshot.base_commit, sorted(paths), _MOST_COMMITS):
        before, after = Tree(store, commit.parent), Tree(store, commit.id)
        touched = {new or old or "" for old, new in changed_paths(before, after)}
        is_named = _says_it_reverts(message, commit)
        if is_named or not any(map(_counts, touched - paths)):
            candidates.append(Reverted(commit, before, after, compare(before, after)))
            if is_named and _is_mostly_undone(candidates[-1].changes, snapshot.changes):
                named.append(commit.id)
    undone = wholly_undone([each.changes for each in candidates], snapshot.changes)
    return [each for n, each in enumerate(candidates) if n in undone or each.commit.id in named]


def wholly_undone(history: Sequence[Sequence[FileChange]], changes: Sequence[FileChange]) -> list[int]:
    """Pick the commits, given newest first, whose lines the change removes and whose removals it restores."""
    left, taken, undone = _net_lines(changes), list[int](), list[int]()
    to_restore, to_remove = set[str](), set[str]()
    hunks = [hunk for change in changes if _counts(change.path) for hunk in change.hunks]
    for number, commit in enumerate(history):
        lines = _net_lines(commit)
        removes_its_lines = all(left[line] <= -count for line, count in (+lines).items())
        if not (removes_its_lines and any(left[line] * count < 0 for line, count in lines.items())):
            continue
        left.update(lines)
        taken.append(number)
        to_restore.update(-lines)
        to_remove.update(+lines)
        # Other code in the place of a commit's lines is a rewrite.
        in_their_place = (
            squash(line)
            for hunk in hunks
            if to_remove & set(map(squash, hunk.removed))
            for line in hunk.added
        )
        if all(left[line] >= 0 for line in to_restore) and all(left[line] <= 0 for line in in_their_place):
            undone = list(taken)
    return undone


def _is_mostly_undone(commit: Iterable[FileChange], changes: Iterable[FileChange]) -> bool:
    made = _net_lines(change for change in commit if is_product(change.path))
    now = _net_lines(change for change in changes if is_product(change.path))
    undone = [count * now[line] < 0 for line, count in made.items() if count]
    return any(undone) and 2 * sum(undone) >= len(undone)


def _says_it_reverts(message: str, commit: LoggedCommit) -> bool:
    """Return whether the message names this commit as reverted.

    Git names the commit's id, and GitHub its title and pull request.
    """
    title, _, request = commit.subject.removesuffix(")").partition(" (#")
    names = [commit.id[:7], f'"{re.escape(title)}', *([rf"#{re.escape(request)}\b"] if request else [])]
    return re.search(rf"(?i:revert).*({'|'.join(names)})", message) is not None


def _net_lines(changes: Iterable[FileChange]) -> Counter[str]:
    """Count how many more times each line occurs after the changes than before."""
    net = Counter[str]()
    for hunk in (hunk for change in changes if _counts(change.path) for hunk in change.hunks):
        net.update(filter(None, map(squash, hunk.added)))
        net.subtract(filter(None, map(squash, hunk.removed)))
    return net


def _counts(path: str) -> bool:
    """Return whether a revert must restore this file.

    A revert often leaves the changelog and the version as they are.
    """
    return not (is_prose(path) or is_manifest(path) or is_generated(path))
