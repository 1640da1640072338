"""Read the project's files, as the judged surface has them."""

from __future__ import annotations

import os
import stat

from pdks_core.errors import PdksError
from pdks_core.text import decode_verbatim

LARGEST_TEXT = 20_000_000


def text_in(data: bytes | None) -> str | None:
    """Return the text, or None for what is absent, binary or too large."""
    found = decode_verbatim(data) if data is not None and len(data) <= LARGEST_TEXT else None
    return found[0] if found and "\0" not in found[0] else None


class Workspace:
    """The working tree. Subclasses read a git tree instead."""

    def __init__(self, root: str, foreign: list[str] | None = None) -> None:
        """Read from `root`, except the `foreign` folders below it, which belong to another project."""
        self.root = os.path.realpath(root)
        self._foreign = tuple(foreign or ())

    def read(self, path: str) -> str | None:
        return text_in(self.read_bytes(path))

    def read_bytes(self, path: str) -> bytes | None:
        full = os.path.join(self.root, path)
        try:
            if not stat.S_ISREG(os.stat(full).st_mode):
                return None
            with open(full, "rb") as file:
                return file.read(LARGEST_TEXT + 1)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        except OSError as error:
            raise PdksError(f"Cannot read {path}: {error.strerror}.", "Check its permissions.") from None

    def relative(self, path: str) -> str | None:
        """Return the path's normal form from the root, or None if it lies outside."""
        full = os.path.normpath(os.path.join(self.root, path))
        prefix = os.path.join(self.root, "")
        if not full.startswith(prefix) and "\0" not in full:
            # The root may have been reached through a link.
            full = os.path.join(os.path.realpath(os.path.dirname(full)), os.path.basename(full))
        is_ours = full.startswith(prefix) and not full.startswith(self._foreign)
        return full.removeprefix(prefix).replace(os.sep, "/") if is_ours else None
