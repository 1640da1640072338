"""Keep copies of the protected files as they were last seen, each named by the file's version."""

from __future__ import annotations

import os
import stat

from pdks_core.atomic import replace_file
from pdks_core.errors import PdksError
from polydeukes.project.file_states import size_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.project.file_states import FileState, FileStates
    from polydeukes.project.places import Project

ENCRYPTED = ".encrypted"
LARGEST_COPY = 20_000_000
_MOST_COPIED_AT_ONCE = 200_000_000


class Copies:
    """The folder of copies that a repository's watches share."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = project.shared_folder("copies")

    def add(self, files: FileStates) -> None:
        """Copy those that have no copy yet. A secret file's is encrypted."""
        present, room, wanted = set(os.listdir(self._folder)), _MOST_COPIED_AT_ONCE, {}
        for path, (_, mode, version) in files.items():
            is_new = stat.S_ISREG(mode) and present.isdisjoint((version, version + ENCRYPTED))
            if is_new and size_of(version) <= min(room, LARGEST_COPY):
                room -= size_of(version)
                wanted[path] = os.path.join(self._folder, version)
        if wanted:
            self._copy(wanted)

    def find(self, version: str) -> str | None:
        plain = os.path.join(self._folder, version)
        return next(filter(os.path.isfile, (plain + ENCRYPTED, plain)), None)

    def read(self, version: str) -> bytes | None:
        copy = self.find(version)
        try:
            return read_copy(copy, is_encrypted=copy.endswith(ENCRYPTED)) if copy else None
        except (OSError, PdksError):
            return None

    def is_same(self, path: str, old: FileState | None, new: FileState | None) -> bool:
        """Say whether the file on disk, seen as `new`, is what it was. One that was only touched is."""
        if old is None or new is None or old[1] != new[1]:
            return old == new
        if old[2] == new[2] or not stat.S_ISREG(old[1]) or size_of(old[2]) != size_of(new[2]):
            return bool(old[2] == new[2])
        earlier = self.read(old[2])
        try:
            return earlier is not None and earlier == read_copy(path, is_encrypted=False)
        except OSError:
            return False

    def remove_all_but(self, versions: set[str]) -> None:
        for name in os.listdir(self._folder):
            if name.removesuffix(ENCRYPTED) not in versions:
                os.unlink(os.path.join(self._folder, name))

    def _copy(self, wanted: dict[str, str]) -> None:
        from polydeukes.protected.encryption import encrypt, secret_ones

        secret = secret_ones(self._project, list(wanted))
        for path, copy in wanted.items():
            try:
                data = read_copy(path, is_encrypted=False)
                data = encrypt(data) if path in secret else data
            except (OSError, PdksError):
                continue
            replace_file(copy + ENCRYPTED if path in secret else copy, data)


def read_copy(path: str, *, is_encrypted: bool) -> bytes:
    with open(path, "rb") as file:
        data = file.read()
    if not is_encrypted:
        return data
    from polydeukes.protected.encryption import decrypt

    return decrypt(data)
