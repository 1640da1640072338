"""Turn the index or the working tree into a tree id, through a private copy of the index."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.git.foreign import own_untracked
from pdks_core.git.objects import ObjectStore, Tree
from pdks_core.git.repository import fields, nul_separated


@dataclass(frozen=True)
class WorkingTree:
    tree: Tree
    untracked: tuple[str, ...]
    left_out: tuple[str, ...]
    """Untracked folders that are not the project's own: environments and other repositories."""


def staged_tree(store: ObjectStore) -> Tree:
    with store.index() as index:
        _copy_index(store, index)
        if store.git("ls-files", "--unmerged", index=index):
            raise PdksError("The index has unresolved conflicts.", "Resolve and stage them, then try again.")
        return store.write_tree(index)


def working_tree(store: ObjectStore) -> WorkingTree:
    with store.index() as index:
        _copy_index(store, index)
        _notice_hidden_edits(store, index)
        store.git("add", "--update", index=index)
        others = fields(store.git("ls-files", "-z", "--others", "--exclude-standard", index=index))
        untracked, foreign = own_untracked(others)
        if untracked:
            arguments = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            store.git(*arguments, index=index, stdin=nul_separated(untracked))
        return WorkingTree(store.write_tree(index), tuple(untracked), foreign)


def _copy_index(store: ObjectStore, index: Path) -> None:
    if store.repository.index.exists():
        # Git compares file times with the index's own time, so the copy must keep it.
        shutil.copy2(store.repository.index, index)


def _notice_hidden_edits(store: ObjectStore, index: Path) -> None:
    """Git overlooks edits to files flagged assume-unchanged or skip-worktree; the tests would not."""
    records = fields(store.git("ls-files", "-z", "-v", index=index))
    assumed = [record[2:] for record in records if record[0].islower()]
    skipped = [r[2:] for r in records if r[0] in "Ss" and os.path.lexists(store.repository.root / r[2:])]
    for flag, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
        if paths:
            store.git("update-index", flag, "-z", "--stdin", index=index, stdin=nul_separated(paths))
