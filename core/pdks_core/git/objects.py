"""Read and make trees and blobs. New ones are kept in a scratch folder, not in the repository."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pdks_core.git.blobs import BlobReader
from pdks_core.git.repository import GitError, Repository, fields, nul_separated
from pdks_core.redaction import is_secret_file
from pdks_core.text import Decoded, decode

FILE, SYMLINK, SUBMODULE = "100644", "120000", "160000"
LARGEST_TEXT = 2_000_000
"""Bytes. A larger file is copied into the sandbox but never read as text."""


class TreeEntry(NamedTuple):
    """A file's mode and object id in a tree."""

    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode not in (SYMLINK, SUBMODULE)


class ObjectStore:
    """The repository's objects, together with new ones that are written to a scratch folder."""

    def __init__(self, repository: Repository, scratch: Path) -> None:
        self.repository = repository
        self._scratch = scratch
        (scratch / "objects" / "info").mkdir(parents=True)
        (scratch / "objects" / "info" / "alternates").write_bytes(os.fsencode(repository.objects) + b"\n")
        self._variables = {"GIT_OBJECT_DIRECTORY": str(scratch / "objects")}
        self._numbers = itertools.count()
        self._blobs = BlobReader(repository, self._variables)
        self._measures = BlobReader(repository, self._variables, mode="--batch-check")
        self._sizes: dict[str, int] = {}
        self._edited: dict[tuple[str, bytes], str] = {}

    def git(
        self,
        *arguments: str,
        index: Path | None = None,
        stdin: bytes | None = None,
        allow: tuple[int, ...] = (0,),
    ) -> bytes:
        variables = self._variables | ({"GIT_INDEX_FILE": str(index)} if index else {})
        return self.repository.run(*arguments, env=variables, stdin=stdin, allow=allow)

    @contextmanager
    def index(self, tree: str | None = None) -> Iterator[Path]:
        """Yield a private index file, holding `tree` if one is given."""
        path = self._scratch / f"index-{next(self._numbers)}"
        try:
            if tree:
                self.git("-c", "core.sparseCheckout=false", "read-tree", tree, index=path)
            yield path
        finally:
            path.unlink(missing_ok=True)

    def write_tree(self, index: Path) -> "Tree":
        return Tree(self, self.git("write-tree", index=index).decode().strip())

    def edited_tree(self, tree: str, index_info: bytes) -> "Tree":
        """Return the tree with these edits. The result is cached, as a trial asks for it at each repeat."""
        if (tree, index_info) not in self._edited:
            with self.index(tree) as index:
                self.git("update-index", "--replace", "-z", "--index-info", index=index, stdin=index_info)
                self._edited[tree, index_info] = self.write_tree(index).id
        return Tree(self, self._edited[tree, index_info])

    def tree_of(self, commit: str | None) -> "Tree":
        """Return the commit's tree, or the empty tree for None."""
        found = self.git("rev-parse", f"{commit}^{{tree}}") if commit else self.git("mktree")
        return Tree(self, found.decode().strip())

    def submodule_tree(self, path: str, commit: str) -> "Tree | None":
        nested = self.repository.nested(path)
        if nested is None or nested.ask("cat-file", "-e", commit) is None:
            return None
        return ObjectStore(nested, self._scratch / f"submodule-{next(self._numbers)}").tree_of(commit)

    def add_blob(self, data: bytes, mode: str = FILE) -> TreeEntry:
        blob = self.git("hash-object", "-w", "--no-filters", "--stdin", stdin=data)
        return TreeEntry(mode, blob.decode().strip())

    def read_blob(self, blob: str) -> bytes:
        data = self._blobs.find(blob)
        if data is None:
            raise GitError(f"The repository lacks object {blob}.", "Run `git fetch`, or `git fsck`.")
        return data

    def size_of(self, blob: str) -> int:
        if blob not in self._sizes:
            self._sizes[blob] = self._measures.size(blob)
        return self._sizes[blob]

    def close(self) -> None:
        self._blobs.close()
        self._measures.close()


@contextmanager
def scratch_store(repository: Repository) -> Iterator[ObjectStore]:
    with (
        tempfile.TemporaryDirectory(prefix="pdks-") as scratch,
        closing(ObjectStore(repository, Path(scratch))) as store,
    ):
        yield store


class Tree:
    """A git tree, whose files can be read, replaced and exported."""

    def __init__(self, store: ObjectStore, tree_id: str) -> None:
        self.store = store
        self.id = tree_id

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        entries = {}
        for record in fields(self.store.git("ls-tree", "-r", "-z", "--full-tree", self.id)):
            details, path = record.split("\t", 1)
            mode, _, object_id = details.split()
            entries[path] = TreeEntry(mode, object_id)
        return entries

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def size(self, path: str) -> int:
        """Return one file's size. Listing every size takes ten times as long as listing the tree."""
        return self.store.size_of(self.entries[path].id)

    def decoded(self, path: str) -> Decoded | None:
        """Return the file's text, or None unless it is a text file of readable size.

        Links are not followed.
        """
        entry = self.entries.get(path)
        if entry is None or not entry.is_file or self.size(path) > LARGEST_TEXT:
            return None
        return decode(self.store.read_blob(entry.id))

    def text(self, path: str) -> str | None:
        decoded = self.decoded(path)
        return decoded.text if decoded else None

    def entry_with_text(self, path: str, text: str) -> TreeEntry:
        """Return an entry for `path` with other text, in the file's own mode, encoding and line ends."""
        decoded = self.decoded(path)
        if decoded is None:
            return self.store.add_blob(Decoded(text).encode(text))
        return self.store.add_blob(decoded.encode(text), self.entries[path].mode)

    def with_entries(self, replacements: Mapping[str, TreeEntry | None]) -> "Tree":
        """Return another tree with these paths replaced, or removed where the value is None."""
        if not replacements:
            return self
        removed = [f"0 {'0' * len(self.id)}\t{path}" for path, new in replacements.items() if new is None]
        added = [f"{new.mode} {new.id}\t{path}" for path, new in replacements.items() if new is not None]
        return self.store.edited_tree(self.id, nul_separated(removed + added))

    def export(self, folder: Path) -> None:
        """Write the files out. `git archive` would drop `export-ignore` paths, which are often the tests."""
        folder.mkdir(parents=True, exist_ok=True)
        with self.store.index(self.id) as index:
            self.store.git(
                "-c", "checkout.workers=0", "checkout-index", "--all", f"--prefix={folder}/", index=index
            )
        for path, submodule in self.submodules.items():
            unpacked = self.store.repository.root / path
            if submodule is not None:
                submodule.export(folder / path)
            elif unpacked.is_dir() and unpacked.resolve() == unpacked and not (unpacked / ".git").exists():
                # Filled by hand, not by git: what the user's own test runs see is all there is.
                shutil.copytree(unpacked, folder / path, symlinks=True, ignore=_secrets, dirs_exist_ok=True)

    @cached_property
    def submodules(self) -> dict[str, "Tree | None"]:
        """Return each submodule's tree at the recorded commit, or None where this checkout lacks it."""
        links = {path: entry.id for path, entry in self.entries.items() if entry.mode == SUBMODULE}
        return {path: self.store.submodule_tree(path, commit) for path, commit in links.items()}


def _secrets(folder: str, names: list[str]) -> list[str]:
    return list(filter(is_secret_file, names))
