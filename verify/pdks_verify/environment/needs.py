"""What a toolchain needs from this machine, and ways to find it."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pdks_verify.sandbox.links import PACKAGE_CACHES

SYSTEM_PATH = tuple(map(Path, ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")))
_MOST_LINKS = 16


@dataclass(frozen=True)
class Needs:
    """The folders and variables that a toolchain needs in the sandbox."""

    path: tuple[Path, ...] = ()
    """Folders for PATH, first things first."""
    readable: tuple[Path, ...] = ()
    """Absolute paths to show read-only. Those inside the checkout are lent to the copy."""
    variables: Mapping[str, str] = field(default_factory=dict)
    fingerprint: tuple[str, ...] = ()
    """Changes whenever installed software could change a test's result, which expires cached runs."""


def combine(needs: Iterable[Needs]) -> Needs:
    """Merge the needs. Where they disagree, the earlier one wins."""
    parts = list(needs)
    return Needs(
        tuple(dict.fromkeys(folder for part in parts for folder in part.path)),
        tuple(dict.fromkeys(path for part in parts for path in part.readable)),
        {name: value for part in reversed(parts) for name, value in part.variables.items()},
        tuple(mark for part in parts for mark in part.fingerprint),
    )


def find_program(name: str) -> Path | None:
    """Find a program on PATH.

    Only through absolute PATH entries: a relative one would find a file of the change under test.
    """
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found and os.path.isabs(found) else None


def link_chain(path: Path) -> list[Path]:
    """Return every stop between a path and its file. Each must exist in the sandbox."""
    chain = [path]
    while chain[-1].is_symlink() and len(chain) < _MOST_LINKS:
        chain.append(Path(os.path.normpath(chain[-1].parent / os.readlink(chain[-1]))))
    return list(dict.fromkeys([*chain, Path(os.path.realpath(path))]))


def installation(prefix: Path) -> list[Path]:
    """Return the prefix itself; or only its programs and libraries, where it also holds a person's files."""
    if is_personal(prefix) or prefix == Path.home() / ".local":
        return [prefix / name for name in ("bin", "lib") if (prefix / name).is_dir()]
    return list(dict.fromkeys([prefix, Path(os.path.realpath(prefix))]))


def is_personal(path: Path) -> bool:
    return Path.home().resolve().is_relative_to(os.path.realpath(path))


def stamp(path: Path) -> str:
    """Return a cheap sign of change: the size and time of a file, or of every file below a folder."""
    try:
        if not path.is_dir():
            return f"{path} {_size_and_time(path.lstat())}"
    except OSError:
        return f"{path} unreadable"
    marks = "\0".join(sorted(_marks_below(str(path))))
    return f"{path} {hashlib.sha256(os.fsencode(marks)).hexdigest()}"


def _marks_below(top: str) -> Iterator[str]:
    """Yield the path, size and time of each file below a folder.

    A folder's own time is left out, since Python's and Node's caches change it.
    """
    folders = [top]
    while folders:
        folder = folders.pop()
        caches = PACKAGE_CACHES if folder.endswith("node_modules") else ("__pycache__",)
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        yield f"{entry.path} {_size_and_time(entry.stat(follow_symlinks=False))}"
                    elif entry.name not in caches:
                        folders.append(entry.path)
        except OSError:
            yield f"{folder} unreadable"


def _size_and_time(stat: os.stat_result) -> str:
    return f"{stat.st_size}:{stat.st_mtime_ns}"
