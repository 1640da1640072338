"""What a toolchain needs from this machine, and ways to find it."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

SYSTEM_PATH = tuple(map(Path, ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")))
_MOST_LINKS = 16


@dataclass(frozen=True)
class Needs:
    path: tuple[Path, ...] = ()
    """Folders for PATH, first things first."""
    readable: tuple[Path, ...] = ()
    """Absolute paths to show read-only. Those inside the checkout are lent to the copy."""
    variables: Mapping[str, str] = field(default_factory=dict)
    fingerprint: tuple[str, ...] = ()
    """Changes whenever installed software could change a test's result, which expires cached runs."""


def combine(needs: Iterable[Needs]) -> Needs:
    """Earlier ones win."""
    parts = list(needs)
    return Needs(
        tuple(dict.fromkeys(folder for part in parts for folder in part.path)),
        tuple(dict.fromkeys(path for part in parts for path in part.readable)),
        {name: value for part in reversed(parts) for name, value in part.variables.items()},
        tuple(mark for part in parts for mark in part.fingerprint),
    )


def find_program(name: str) -> Path | None:
    """Only through absolute PATH entries: a relative one would find a file of the change under test."""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found and os.path.isabs(found) else None


def link_chain(path: Path) -> list[Path]:
    """Every stop between a path and the file it leads to. Each must exist in the sandbox."""
    chain = [path]
    while chain[-1].is_symlink() and len(chain) < _MOST_LINKS:
        chain.append(Path(os.path.normpath(chain[-1].parent / os.readlink(chain[-1]))))
    return list(dict.fromkeys([*chain, Path(os.path.realpath(path))]))


def installation(prefix: Path) -> list[Path]:
    """The prefix itself; or only its programs and libraries, where it also holds a person's files."""
    if is_personal(prefix) or prefix == Path.home() / ".local":
        return [prefix / name for name in ("bin", "lib") if (prefix / name).is_dir()]
    return list(dict.fromkeys([prefix, Path(os.path.realpath(prefix))]))


def is_personal(path: Path) -> bool:
    return Path.home().resolve().is_relative_to(os.path.realpath(path))


def stamp(path: Path) -> str:
    """A cheap sign of change: the size and time of a file, or of each entry of a folder."""
    try:
        found = sorted(path.iterdir()) if path.is_dir() else [path]
        marks = [(item.name, item.lstat()) for item in found if item.name != "__pycache__"]
    except OSError:
        return f"{path} unreadable"
    return f"{path} " + " ".join(f"{name}:{stat.st_size}:{stat.st_mtime_ns}" for name, stat in marks)
