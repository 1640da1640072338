"""List the kept versions of files, and put one back when a person asks."""

import os
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.state import load_json
from polydeukes.config.discovery import NAMES
from polydeukes.project.open_calls import is_within_a_call
from polydeukes.project.places import Project
from polydeukes.protected.kept import REPLACED, Batch, KeptVersion, batches, keep_present
from polydeukes.protected.kept_migration import migrate_kept
from polydeukes.protected.watch import watches_of


@dataclass(frozen=True)
class Kept:
    """A kept version as `pdks restore` lists it."""

    number: int
    """Among the versions of its path, from 1 for the oldest."""
    version: KeptVersion
    batch: Batch


def list_kept(project: Project) -> list[Kept]:
    """Return the versions of every working tree, newest first."""
    migrate_kept(project)
    found, counts = [], dict[str, int]()
    for batch in batches(project):
        for version in batch.versions:
            counts[version.path] = counts.get(version.path, 0) + 1
            found.append(Kept(counts[version.path], version, batch))
    return found[::-1]


def restore(project: Project, places: list[str], number: int | None = None) -> list[Kept]:
    """Put kept versions in their files' places, and keep what was there. Returns those that it put."""
    if is_within_a_call(project.root):
        raise PdksError("Only a person can restore a file.", "Tell the user which file, and why.")
    top, kept = project.top or project.root, list_kept(project)
    chosen = {
        os.path.join(top, each.version.path): each
        for place in places
        for each in _choose(kept, top, os.path.relpath(place, top), number)
    }
    # Everything is read and checked first, so that an error leaves every file as it is.
    contents = {place: _content(each) for place, each in chosen.items()}
    for place in chosen:
        _require_room(place, top)
    keep_present(project, list(chosen))
    for place, each in chosen.items():
        _put(Path(place), each.version, contents[place])
    _accept_from_person(project, list(chosen))
    return list(chosen.values())


def _choose(kept: list[Kept], top: str, path: str, number: int | None) -> list[Kept]:
    """Choose the versions to restore.

    By default that is what the file was before the last turn that changed it; for a folder, all of that
    moment.
    """
    found = [each for each in kept if path == "." or f"{each.version.path}/".startswith(f"{path}/")]
    if not found:
        raise PdksError(f"No version of {path} is kept.", "`pdks restore` lists those that are.")
    if number is not None:
        found = [each for each in found if (each.version.path, each.number) == (path, number)]
        if not found:
            raise PdksError(
                f"{path} has no version {number}.", "`pdks restore` lists the versions of each file."
            )
        return found
    found = [each for each in found if each.batch.worktree == top] or found
    found = [each for each in found if each.version.why != REPLACED] or found
    return [each for each in found if each.batch is found[0].batch]


def _content(kept: Kept) -> bytes:
    try:
        return kept.batch.read(kept.version) if stat.S_ISREG(kept.version.mode) else b""
    except OSError as error:
        raise PdksError(
            f"The kept copy {error.filename} cannot be read: {error.strerror}.",
            "Choose another with --version.",
        ) from None


def _require_room(place: str, top: str) -> None:
    path = Path(place)
    folders = (folder for folder in path.parents if folder.is_relative_to(top))
    obstacles = [it for it in folders if it.is_symlink() or (it.exists() and not it.is_dir())]
    if not path.is_symlink() and path.exists() and not path.is_file():
        obstacles.append(path)
    if obstacles:
        raise PdksError(
            f"{obstacles[0].relative_to(top)} is in the way of {path.relative_to(top)}.",
            "Move it away, and run this again. Nothing was changed.",
        )


def _put(path: Path, version: KeptVersion, content: bytes) -> None:
    if not version.mode:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".pdks-") as folder:
        partial = Path(folder, path.name)
        if version.link:
            partial.symlink_to(version.link)
        else:
            partial.write_bytes(content)
            partial.chmod(stat.S_IMODE(version.mode))
        partial.replace(path)


def _accept_from_person(project: Project, paths: list[str]) -> None:
    """Take these files, in every session, for what the person means them to be."""
    for watch in watches_of(project):
        watch.accept(paths)
        pinned = project.pinned_policy(watch.session)
        configs = (*NAMES, *load_json(pinned).get("policy", {}).get("packs", {}).get("files", ()))
        if os.path.exists(pinned) and any(os.path.join(project.root, name) in paths for name in configs):
            os.unlink(pinned)
