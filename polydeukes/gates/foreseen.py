"""Hand a tree that is not staged yet to a `pdks verify` that a gate runs, in place of the index."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pdks_core.git.hook_variables import INDEX_VARIABLE
from pdks_core.git.objects import Tree
from pdks_core.git.repository import Repository

_INDEX, _OBJECTS = "PDKS_FORESEEN_INDEX", "PDKS_FORESEEN_OBJECTS"


@contextmanager
def as_index(tree: Tree) -> Iterator[dict[str, str]]:
    """Yield the variables that name it. Its new objects stay out of the repository."""
    objects = tree.store.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
    with tree.store.index(tree.id) as index:
        yield {_INDEX: str(index), _OBJECTS: os.fsdecode(objects).rstrip("\n")}


def repository_here() -> Repository:
    """Open the repository, with the index that a gate has handed over. No child process inherits that."""
    repository = Repository.discover(Path.cwd())
    index, objects = os.environ.pop(_INDEX, None), os.environ.pop(_OBJECTS, None)
    if not (index and objects):
        return repository
    os.environ.pop(INDEX_VARIABLE, None)
    return replace(repository, index=Path(index), objects=Path(objects))
