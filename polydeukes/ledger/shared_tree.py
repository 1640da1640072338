"""The team ledger as git objects: list one commit's files within limits, and add to them."""

import hashlib
import os
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from pdks_core.errors import PdksError
from pdks_core.git.blobs import BlobReader
from pdks_core.git.repository import Repository
from pdks_core.text import counted
from polydeukes.ledger.remote import REF

LAYOUT = 1
MOST_FILES = 200_000
MOST_BYTES = 2_000_000_000

_VERSION_FILE = "format"
_LISTED_BYTES_A_FILE = 150
_UNPUBLISHED = "refs/polydeukes/unpublished"


class File(NamedTuple):
    """One file of the team ledger's commit."""

    blob: str
    size: int

    def holds(self, data: bytes) -> bool:
        algorithm = "sha1" if len(self.blob) == 40 else "sha256"
        found = hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False)
        return found.hexdigest() == self.blob


class SharedTree:
    """The files of one commit of the team ledger."""

    def __init__(self, repository: Repository, blobs: BlobReader, remote: str, commit: str | None) -> None:
        self._repository, self._blobs, self._remote, self.commit = repository, blobs, remote, commit
        self.files = self._list(commit) if commit else {}
        self._require_within_limits([file.size for file in self.files.values()])
        if commit:
            self._require_our_layout(self.files.pop(_VERSION_FILE, None))

    def read(self, file: File) -> bytes:
        return self._blobs.find(file.blob) or b""

    def commit_with(self, added: Mapping[str, bytes]) -> str:
        """Return a new commit with these files added. It takes one process, and moves no ref."""
        kept = [file.size for path, file in self.files.items() if path not in added]
        files = {_VERSION_FILE: b"%d\n" % LAYOUT, **added}
        self._require_within_limits([*kept, *map(len, files.values())])
        script = [
            f"commit {_UNPUBLISHED}\nmark :1\ncommitter Polydeukes <polydeukes@localhost> now\n".encode(),
            _data(f"Share {counted(len(added), 'record')}\n".encode()),
            f"from {self.commit}\n".encode() if self.commit else b"",
            *(f"M 100644 inline {path}\n".encode() + _data(data) for path, data in files.items()),
            f"\nget-mark :1\nreset {_UNPUBLISHED}\n\ndone\n".encode(),
        ]
        options = ("--quiet", "--done", "--date-format=now")
        return self._repository.run("fast-import", *options, stdin=b"".join(script)).decode().strip()

    def _list(self, commit: str) -> dict[str, File]:
        """List the commit's files.

        A few trees that name each other can spell out billions of paths, so the listing is cut off.
        """
        repository, limit = self._repository, MOST_FILES * _LISTED_BYTES_A_FILE
        with subprocess.Popen(
            repository.command("ls-tree", "-r", "-t", "-l", "-z", "--full-tree", f"{commit}^{{commit}}"),
            cwd=repository.root,
            env=repository.environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as git:
            assert git.stdout is not None
            listing = git.stdout.read(limit)
            if len(listing) == limit:
                git.kill()
                raise self._too_large()
        if git.returncode != 0:
            raise self._not_a_ledger()
        files = {}
        for row in os.fsdecode(listing).split("\0")[:-1]:
            details, _, path = row.partition("\t")
            _, kind, blob, size = details.split()
            if kind != "tree":
                files[path] = File(blob, int(size) if size.isdigit() else 0)
        return files

    def _require_our_layout(self, version: File | None) -> None:
        number = self.read(version).strip() if version and version.size < 10 else b""
        if not number.isdigit() or int(number) == 0:
            raise self._not_a_ledger()
        if int(number) > LAYOUT:
            cause = f"The ledger at {self._remote} is in format {int(number)}, from a newer pdks."
            raise PdksError(cause, "Upgrade pdks.")

    def _require_within_limits(self, sizes: list[int]) -> None:
        if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES:
            raise self._too_large()

    def _too_large(self) -> PdksError:
        return PdksError(
            f"The ledger at {self._remote} may hold {MOST_FILES:,} files and {MOST_BYTES:,} bytes, no more.",
            f"{self._start_anew} A clone that itself holds more must first move .git/polydeukes aside.",
        )

    def _not_a_ledger(self) -> PdksError:
        return PdksError(f"{REF} at {self._remote} does not hold a ledger.", self._start_anew)

    @property
    def _start_anew(self) -> str:
        return f"Delete it with `git push {self._remote} :{REF}`, and run `pdks ledger push` in each clone."


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)
