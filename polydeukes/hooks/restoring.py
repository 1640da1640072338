"""Put files back as a survey found them. Nothing is lost: what stands in their place is kept."""

import filecmp
import os
import shutil
import stat
from contextlib import suppress
from typing import Any

Survey = dict[str, list[Any]]


def differing(before: Survey, after: Survey, copies: str) -> list[str]:
    """In order, a folder before what it holds. A file that was only touched does not differ."""
    return sorted(
        path
        for path in before.keys() | after.keys()
        if not _is_same(path, before.get(path), after.get(path), copies)
    )


def _is_same(path: str, old: list[Any] | None, new: list[Any] | None, copies: str) -> bool:
    if old is None or new is None or old[1] != new[1]:
        return False
    if old[2] == new[2] or not stat.S_ISREG(old[1]):
        return bool(old[2] == new[2])
    copy = os.path.join(copies, old[2])
    return os.path.isfile(copy) and filecmp.cmp(copy, path, shallow=False)


def restore(paths: list[str], before: Survey, copies: str, root: str, kept: str) -> list[str]:
    """Returns the paths that could not be put back."""
    failed = []
    for path in paths:
        try:
            _restore(path, before.get(path), copies, os.path.join(kept, os.path.relpath(path, root)))
        except OSError:
            failed.append(path)
    return failed


def _restore(path: str, old: list[Any] | None, copies: str, keep_at: str) -> None:
    _, mode, version = old or (None, 0, "")
    copy, folder = os.path.join(copies, version), os.path.dirname(path)
    if old is None and not os.path.lexists(path):
        return
    if os.path.realpath(folder) != folder or (stat.S_ISREG(mode) and not os.path.isfile(copy)):
        raise OSError("Its folder has become a link, or it was too large to copy.")
    stays = stat.S_ISDIR(mode) and os.path.isdir(path) and not os.path.islink(path)
    if os.path.lexists(path) and not stays:
        os.makedirs(os.path.dirname(keep_at), exist_ok=True)
        shutil.move(path, keep_at)
    if old is None:
        return
    os.makedirs(folder, exist_ok=True)
    if stat.S_ISLNK(mode):
        os.symlink(version, path)
        return
    if stat.S_ISDIR(mode):
        with suppress(FileExistsError):
            os.mkdir(path)
    else:
        with (
            open(copy, "rb") as source,
            open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as target,
        ):
            shutil.copyfileobj(source, target)
    os.chmod(path, stat.S_IMODE(mode))
