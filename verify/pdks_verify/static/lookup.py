"""Ask git about a whole tree, so that unchanged files are read only where they matter."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import PurePosixPath

from pdks_core.git.objects import Tree
from pdks_core.git.repository import fields, nul_separated


@lru_cache(maxsize=1024)
def text_in(tree: Tree, path: str) -> str:
    """Return a file's text, or nothing if it has none. Each of its importers asks for it again."""
    return tree.text(path) or ""


def files_with_words(tree: Tree, words: Collection[str], *suffixes: str) -> list[str]:
    """Return the text files that hold any of the words. With no suffix, every file is searched."""
    if not words:
        return []
    search = ("grep", "-lzIwF", "--no-color", "--no-recurse-submodules", "-f", "-", tree.id)
    found = tree.store.git(*search, stdin="\n".join(words).encode(errors="replace"), allow=(0, 1))
    paths = (record.partition(":")[2] for record in fields(found))
    return [path for path in paths if not suffixes or path.endswith(suffixes)]


def may_appear_later(tree: Tree, paths: Iterable[str]) -> bool:
    """Return whether any of these absent files may be a build's product, or lie in a link or a submodule."""
    paths = list(paths)
    if any(str(folder) in tree for path in paths for folder in PurePosixPath(path).parents):
        return True
    # 128: git refuses a path that leads through a link of the working tree.
    asked = nul_separated([f"./{path}" for path in paths])
    question = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
    return bool(tree.store.git(*question, stdin=asked, allow=(0, 1, 128)))
