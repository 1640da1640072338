"""Find which files are documents, and whether each may have changed."""

import hashlib
import os
import stat
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from pdks_core.errors import PdksError
from pdks_memory.documents import formats
from pdks_memory.remembered import UNSETTLED_NANOSECONDS, remembered

if TYPE_CHECKING:
    from pdks_memory.settings import MemorySettings

LARGEST_DOCUMENT = 4_000_000


class CorpusSettings(Protocol):
    """The settings that say whether the index is up to date. Only parsing needs the `whole`."""

    @property
    def include(self) -> list[str] | None: ...

    @property
    def exclude(self) -> list[str]: ...

    @property
    def rules(self) -> str: ...

    @property
    def whole(self) -> "MemorySettings": ...


def candidates(root: Path, settings: CorpusSettings) -> tuple[list[str], list[str]]:
    """Return the paths that may be documents, and the patterns of `include` that reach none."""

    def work_out() -> tuple[dict[str, list[str]], list[str] | None]:
        from pdks_memory.documents import listing

        return listing.on_disk(root.absolute(), settings.include, settings.exclude)

    @cache
    def is_inside(folder: str) -> bool:
        return not folder or (is_inside(folder.rpartition("/")[0]) and not os.path.islink(f"{top}/{folder}"))

    top, program = str(root.absolute()), os.stat(formats.__file__).st_mtime_ns
    key = [program, settings.include, settings.exclude, os.environ.get("GIT_DIR")]
    found = remembered(top, "memory-files", key, work_out)
    return [path for path in found["paths"] if is_inside(path.rpartition("/")[0])], found["unmatched"]


def stamps_of(root: Path, paths: list[str]) -> dict[str, str]:
    """Return a stamp for each regular file among `paths`."""
    stamps, prefix, settled = {}, f"{root}/", time.time_ns() - UNSETTLED_NANOSECONDS
    for path in paths:
        try:
            found = os.lstat(prefix + path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise _unreadable(path, error) from None
        if not stat.S_ISREG(found.st_mode):
            continue
        if found.st_mtime_ns < settled and found.st_ctime_ns < settled:
            stamps[path] = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
        elif (content := read(root, path)) is not None:
            stamps[path] = hashlib.sha256(os.fsencode(path) + content).hexdigest()
    return stamps


def read(root: Path, path: str) -> bytes | None:
    """Return the file's content, of which one byte more than `LARGEST_DOCUMENT` is read."""
    try:
        with open(root / path, "rb") as file:
            return file.read(LARGEST_DOCUMENT + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: str, error: OSError) -> PdksError:
    return PdksError(f"Cannot read {path}: {error.strerror}.", "Allow it, or add it to `memory.exclude`.")
