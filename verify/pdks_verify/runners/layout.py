"""Find files in a tree that may hold several packages."""

import posixpath
from collections.abc import Iterator

from pdks_core.git.objects import Tree
from pdks_verify.sandbox.shell import quote

_NOT_OURS = frozenset({"node_modules", "vendor", "testdata", "fixtures", "target"})


def manifests_above(path: str, name: str, tree: Tree) -> Iterator[str]:
    """Return the folders around `path` that hold a file called `name`, nearest first. The root is ""."""
    folder = path
    while folder:
        folder = posixpath.dirname(folder)
        if posixpath.join(folder, name) in tree:
            yield folder


def folders_with(name: str, tree: Tree) -> list[str]:
    """Return the project's own folders that hold a file called `name`, outermost first."""
    paths = [path.split("/") for path in tree.entries if posixpath.basename(path) == name]
    return ["/".join(parts[:-1]) for parts in sorted(paths, key=len) if _NOT_OURS.isdisjoint(parts)]


def in_folder(folder: str, command: str) -> str:
    return f"cd {quote('./' + folder)} && {command}" if folder else command
