"""Keep earlier versions of files for a person, in git's common directory.

Each folder of `kept/` holds the files of one moment, and the JSON file of the same name describes them.
"""

from __future__ import annotations

import os
import shutil
import stat
import time
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from pdks_core.state import load_json, save_json
from polydeukes.project.places import Project
from polydeukes.protected.copies import ENCRYPTED, Copies, read_copy
from polydeukes.protected.encryption import encrypt, secret_ones

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.project.file_states import FileState

FORMAT = 1
EARLIER, REPLACED, DISPLACED = "earlier", "replaced", "displaced"
"""Why a version is kept: it is what a file was before its first change in a turn, or before a later one;
or it is what we took out of the file's place, which is never cleared."""
_MOST_BYTES = 500_000_000


@dataclass(frozen=True)
class KeptVersion:
    """One saved version of one file."""

    path: str
    """From the top of the working tree."""
    why: str
    mode: int = 0
    """0 if there was no file."""
    link: str = ""
    is_encrypted: bool = False


@dataclass(frozen=True)
class Batch:
    """The versions that were saved at one moment."""

    folder: Path
    worktree: str
    versions: list[KeptVersion]

    @property
    def time(self) -> datetime:
        return datetime.strptime(self.folder.name[:21], "%Y-%m-%dT%H%M%S.%f").replace(tzinfo=UTC)

    @property
    def description(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.json")

    def read(self, version: KeptVersion) -> bytes:
        return read_copy(str(self.folder / version.path), is_encrypted=version.is_encrypted)

    def place_for(self, path: str) -> Path:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / path

    def save(self) -> None:
        versions = list(map(asdict, self.versions))
        save_json(str(self.description), {"format": FORMAT, "worktree": self.worktree, "versions": versions})


def batches(project: Project) -> list[Batch]:
    """Return those of every working tree of the repository, oldest first."""
    described = ((path, load_json(str(path))) for path in sorted(Path(project.shared, "kept").glob("*.json")))
    return [
        Batch(path.with_suffix(""), data["worktree"], [KeptVersion(**each) for each in data["versions"]])
        for path, data in described
        if data.get("format") == FORMAT
    ]


def keep_earlier(
    project: Project, earlier: dict[str, FileState | None], held: set[str], copies: Copies
) -> None:
    """Keep what these paths were. Those in `held` have already changed in this turn."""
    batch = _new_batch(project)
    for place, seen in earlier.items():
        path, why = os.path.relpath(place, batch.worktree), REPLACED if place in held else EARLIER
        _, mode, version = seen or ("", 0, "")
        if stat.S_ISLNK(mode):
            batch.versions.append(KeptVersion(path, why, mode, link=version))
        elif stat.S_ISREG(mode) and (copy := copies.find(version)):
            shutil.copyfile(copy, batch.place_for(path))
            batch.versions.append(KeptVersion(path, why, mode, is_encrypted=copy.endswith(ENCRYPTED)))
        elif not mode and (os.path.islink(place) or not os.path.isdir(place)):
            batch.versions.append(KeptVersion(path, why))
    if batch.versions:
        batch.save()
        _stay_within_the_limit(project)


def keep_present(project: Project, places: list[str]) -> None:
    """Keep these files as they are now, before we write over them."""
    batch, secret = _new_batch(project), secret_ones(project, places)
    for place in places:
        path = os.path.relpath(place, batch.worktree)
        batch.versions.append(store(batch, path, Path(place), is_secret=place in secret))
    batch.save()


def store(batch: Batch, path: str, source: Path, *, is_secret: bool) -> KeptVersion:
    """Copy `source` into the batch, as a displaced version of `path`."""
    if not os.path.lexists(source):
        return KeptVersion(path, DISPLACED)
    mode = source.lstat().st_mode
    if stat.S_ISLNK(mode):
        return KeptVersion(path, DISPLACED, mode, link=os.readlink(source))
    if is_secret:
        batch.place_for(path).write_bytes(encrypt(source.read_bytes()))
    else:
        shutil.copyfile(source, batch.place_for(path))
    return KeptVersion(path, DISPLACED, mode, is_encrypted=is_secret)


def _new_batch(project: Project) -> Batch:
    name = datetime.fromtimestamp(time.time(), UTC).strftime(f"%Y-%m-%dT%H%M%S.%fZ-{os.getpid()}")
    return Batch(Path(project.shared_folder("kept"), name), project.top or project.root, [])


def _stay_within_the_limit(project: Project) -> None:
    """Clear the oldest, and first those that only lie between two changes of one turn."""
    sizes = [
        (batch, sum(path.stat().st_size for path in batch.folder.rglob("*") if path.is_file()))
        for batch in batches(project)[:-1]
        if all(version.why != DISPLACED for version in batch.versions)
    ]
    total = sum(size for _, size in sizes)
    for batch, size in sorted(sizes, key=lambda pair: any(it.why == EARLIER for it in pair[0].versions)):
        if total <= _MOST_BYTES:
            return
        batch.description.unlink()
        shutil.rmtree(batch.folder, ignore_errors=True)
        total -= size
