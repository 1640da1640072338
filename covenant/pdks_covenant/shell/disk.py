"""Model the disk as a command will find it: what is there now, plus what the line has done so far."""

from __future__ import annotations

import os
import stat

from pdks_covenant.shell import limits
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

FILE, FOLDER, LINK, ABSENT = "file", "folder", "link", ""


class Disk:
    """The real disk, overlaid with the line's writes so far."""

    def __init__(self, budget: limits.AnalysisBudget) -> None:
        self.is_settled = True
        """False once a program has run that may have made anything."""
        self.cut_walks = 0
        self._budget = budget
        self._entries_left = limits.FOLDER_ENTRIES
        self._changes: dict[str, dict[str, tuple[str, str]]] = {}
        """By folder and name: the new kind, and a file's text or a link's target."""
        self._emptied: set[str] = set()

    def resolve(self, cwd: str | None, word: str, *, follow: bool = True) -> str | None:
        """Return the absolute path, with links and `..` taken as the kernel takes them."""
        if not word or not is_known(word) or "\0" in word or len(word) > limits.PATH_LENGTH:
            return None
        if cwd is None and not os.path.isabs(word):
            return None
        self._budget.spend(0)
        path, pending = _split(os.path.join(cwd or "", word))
        links = 0
        while pending:
            name = pending.pop()
            if name in ("", ".", ".."):
                path = os.path.dirname(path) if name == ".." else path
                continue
            path = os.path.join(path, name)
            if path in ("/dev", "/proc"):
                # Their links describe this process, not the command's.
                return os.path.normpath(os.path.join(path, *reversed(pending)))
            if (follow or pending) and self.kind(path) == LINK:
                links += 1
                target = self._link_target(path)
                if links > limits.LINKS or not is_known(target):
                    return None
                path, more = _split(os.path.join(os.path.dirname(path), target))
                pending += more
        return path

    def kind(self, path: str) -> str:
        if change := self._change(path):
            return change[0]
        if self._was_emptied(os.path.dirname(path)):
            return ABSENT
        try:
            mode = os.lstat(path).st_mode
        except (OSError, ValueError):
            return ABSENT
        return FOLDER if stat.S_ISDIR(mode) else LINK if stat.S_ISLNK(mode) else FILE

    def was_changed(self, path: str) -> bool:
        return self._change(path) is not None or self._was_emptied(path)

    def text(self, path: str) -> str:
        """Return a file's text, which is known only if the line itself wrote it."""
        kind, text = self._change(path) or (ABSENT, "")
        return text if kind == FILE else UNKNOWN

    def put(self, path: str, kind: str, text: str = UNKNOWN) -> None:
        if kind == ABSENT and self.kind(path) == FOLDER:
            self._emptied.add(path)
            for below in [folder for folder in self._changes if (folder + os.sep).startswith(path + os.sep)]:
                del self._changes[below]
        folder, name = os.path.split(path)
        self._changes.setdefault(folder, {})[name] = (kind, text)

    def entries(self, folder: str) -> list[tuple[str, str]]:
        """Return the names and kinds in a folder, in name order."""
        if self._entries_left <= 0 or self._budget.is_low():
            self.cut_walks += 1
            return []
        found = {} if self._was_emptied(folder) else self._scan(folder)
        found.update({name: kind for name, (kind, _) in self._changes.get(folder, {}).items()})
        return sorted(entry for entry in found.items() if entry[1])

    def below(self, folder: str, skips: Callable[[str], bool] | None = None) -> Iterator[tuple[str, str]]:
        """Yield relative paths and kinds.

        Shallow ones come first, so one huge folder cannot hide its siblings.
        """
        queue = [""]
        for relative in queue:
            for name, kind in self.entries(os.path.join(folder, relative) if relative else folder):
                path = f"{relative}/{name}" if relative else name
                if not (skips and skips(path)):
                    yield path, kind
                    if kind == FOLDER:
                        queue.append(path)

    def _scan(self, folder: str) -> dict[str, str]:
        found = {}
        try:
            with os.scandir(folder) as scan:
                for entry in scan:
                    found[entry.name] = LINK if entry.is_symlink() else FOLDER if entry.is_dir() else FILE
                    self._entries_left -= 1
                    if self._entries_left <= 0:
                        self.cut_walks += 1
                        break
        except (OSError, ValueError):
            pass
        return found

    def _change(self, path: str) -> tuple[str, str] | None:
        folder, name = os.path.split(path)
        return self._changes[folder].get(name) if folder in self._changes else None

    def _was_emptied(self, path: str) -> bool:
        while self._emptied and path not in self._emptied and path != os.path.dirname(path):
            path = os.path.dirname(path)
        return path in self._emptied

    def _link_target(self, path: str) -> str:
        if change := self._change(path):
            return change[1]
        try:
            return os.readlink(path)
        except OSError:
            return UNKNOWN


class NoDisk(Disk):
    """A disk on which no word names a path, for lines that ran at another time or place."""

    def resolve(self, cwd: str | None, word: str, *, follow: bool = True) -> str | None:
        return None


def _split(path: str) -> tuple[str, list[str]]:
    drive, rest = os.path.splitdrive(path)
    return drive + os.sep, rest.replace(os.sep, "/").split("/")[::-1]
