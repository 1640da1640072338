"""Turn the index or the working tree into a tree id, through a private copy of the index."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.git.foreign import own_untracked
from pdks_core.git.hook_variables import INDEX_VARIABLE
from pdks_core.git.objects import ObjectStore, Tree
from pdks_core.git.repository import Repository, fields, nul_separated


@dataclass(frozen=True)
class WorkingTree:
    """The working tree's id, with the untracked files that it holds and the folders that it leaves out."""

    tree: Tree
    untracked: tuple[str, ...]
    left_out: tuple[str, ...]
    """Untracked folders that are not the project's own: environments and other repositories."""


def staged_tree(store: ObjectStore) -> Tree:
    with store.index() as index:
        _copy_index(_index_to_commit(store.repository), index)
        if store.git("ls-files", "--unmerged", index=index):
            raise PdksError("The index has unresolved conflicts.", "Resolve and stage them, then try again.")
        return store.write_tree(index)


def working_tree(store: ObjectStore) -> WorkingTree:
    with store.index() as index:
        _copy_index(store.repository.index, index)
        _notice_hidden_edits(store, index)
        store.git("add", "--update", index=index)
        others = fields(store.git("ls-files", "-z", "--others", "--exclude-standard", index=index))
        untracked, foreign = own_untracked(others)
        if untracked:
            arguments = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            store.git(*arguments, index=index, stdin=nul_separated(untracked))
        return WorkingTree(store.write_tree(index), tuple(untracked), foreign)


def _index_to_commit(repository: Repository) -> Path:
    """Return the index that our variable names, if it is this working tree's, or else the usual one."""
    named, git_dir = Path(os.environ.get(INDEX_VARIABLE, "")).resolve(), repository.git_dir.resolve()
    of_another = any(named.is_relative_to(git_dir / folder) for folder in ("worktrees", "modules"))
    is_own = named.is_file() and named.is_relative_to(git_dir) and not of_another
    return named if is_own else repository.index


def _copy_index(source: Path, index: Path) -> None:
    if source.exists():
        # Git compares file times with the index's own time, so the copy must keep it.
        shutil.copy2(source, index)


def _notice_hidden_edits(store: ObjectStore, index: Path) -> None:
    """Make git see edits to files flagged assume-unchanged or skip-worktree, as the tests would see them."""
    records = fields(store.git("ls-files", "-z", "-v", index=index))
    assumed = [record[2:] for record in records if record[0].islower()]
    skipped = [r[2:] for r in records if r[0] in "Ss" and os.path.lexists(store.repository.root / r[2:])]
    for flag, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
        if paths:
            store.git("update-index", flag, "-z", "--stdin", index=index, stdin=nul_separated(paths))
