"""File operations that survive a crash, a second process or a hostile folder."""

import os
import shutil
import stat
from pathlib import Path, PurePosixPath

from pdks_core.atomic import replace_file
from pdks_core.state import make_state_folder


def write_atomically(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace the file in one step, making its folder first if there is none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A shared repository has more than one reader, so the file takes the permissions of its folder.
    replace_file(str(path), data, mode=path.parent.stat().st_mode & 0o666, durable=durable)


def state_folder(root: Path) -> Path:
    return Path(make_state_folder(str(root)))


def bundled_folder(name: str) -> Path:
    """Return a folder of data that ships with the package.

    An editable install copies these folders once, so in a source tree we read the originals.
    """
    packages = Path(__file__).parent.parent
    return packages.parent / name if packages.name == "core" else packages / "pdks_data" / name


def tree_path(text: str) -> str | None:
    """Return the normal form of a path inside a tree, or None if it leaves the tree or enters `.git`."""
    path = PurePosixPath(text.replace("\\", "/"))
    if path.is_absolute() or not path.parts or "\0" in text or path.parts[0].endswith(":"):
        return None
    if any(part == ".." or part.lower() == ".git" for part in path.parts):
        return None
    return str(path)


def place_inside(root: Path, relative: str) -> Path:
    """Make the folders above `relative`. A link on the way could lead anywhere, so it is refused."""
    folder = root
    *parents, name = PurePosixPath(relative).parts
    for part in parents:
        folder /= part
        if folder.is_symlink():
            raise OSError(f"{folder.relative_to(root)} is a symbolic link")
        folder.mkdir(exist_ok=True)
    if (folder / name).is_symlink():
        (folder / name).unlink()
    return folder / name


def read_regular_file(path: Path, limit: int) -> bytes | None:
    """Read what untrusted code wrote: never through a link, never from a pipe, never past `limit`."""
    try:
        found = path.lstat()
        return path.read_bytes() if stat.S_ISREG(found.st_mode) and found.st_size <= limit else None
    except OSError:
        return None


def remove_tree(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    for parent, names, _ in os.walk(folder):
        for child in (Path(parent, name) for name in names):
            if not child.is_symlink():
                child.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
