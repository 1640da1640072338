"""Replace a file in one step. Hooks import this, so it uses only `os`."""

import os

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def replace_file(path: str, data: bytes, *, mode: int | None = None, durable: bool = False) -> None:
    """Write `data` to `path`, so that a reader sees the old content or the new, never a part.

    Without a `mode`, the umask decides. With `durable`, the new content survives a power cut.
    """
    folder = os.path.dirname(path) or os.curdir
    temporary = os.path.join(folder, f".tmp-{os.urandom(8).hex()}")
    try:
        with open(os.open(temporary, _CREATE, 0o666 if mode is None else 0o600), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            os.chmod(temporary, mode)
        os.replace(temporary, path)
    except BaseException:
        if os.path.lexists(temporary):
            os.unlink(temporary)
        raise
    if durable:
        sync_folder(folder)


def sync_folder(folder: str | os.PathLike[str]) -> None:
    """Make the folder's list of names survive a power cut."""
    if os.name != "posix":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
