"""Collect the findings, and keeps the disk in step with them."""

from __future__ import annotations

import os

from pdks_covenant.shell.disk import ABSENT, FILE, FOLDER
from pdks_covenant.shell.findings import CONTENT, REMOVAL, Analysis, Write
from pdks_covenant.shell.unknowns import UNKNOWN, as_typed, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.disk import Disk
    from pdks_covenant.shell.findings import Command


class EffectRecorder:
    """Records a line's commands and writes, in its analysis and on the modelled disk."""

    def __init__(self, disk: Disk) -> None:
        self.analysis = Analysis()
        self.disk = disk
        self.is_muted = False
        """In code that cannot run, commands are listed but have no effects."""
        self.has_guessed = False
        self.source = ""
        """The command being analysed."""
        self._commands: dict[object, Command] = {}
        self._switches = 0
        self._unknown: set[str] = set()

    def command(self, place: object, command: Command) -> Command:
        """Record a command, and return it as listed.

        A repeat is listed once, unless it is git's and the branch may differ by then.
        """
        is_git = command.words[0] == "git"
        is_switch = is_git and command.words[1:2] in (["switch"], ["checkout"])
        key = (place, command.cwd, self._switches if is_git and not is_switch else 0, *command.words)
        if listed := self._commands.get(key):
            listed.is_reached |= command.is_reached
            listed.always_runs &= command.always_runs
            return listed
        self._commands[key] = command
        self.analysis.commands.append(command)
        if is_switch:
            self._switches += 1
        return command

    def unknown(self, source: str = "") -> None:
        source = source or self.source
        if not self.is_muted and source not in self._unknown:
            self.disk.is_settled = False
            self._unknown.add(source)
            self.analysis.unknown.append(as_typed(source))

    def write(self, cwd: str | None, word: str, effect: str, by: str, *, follow: bool) -> Write | None:
        if self.is_muted or not word:
            return None
        path = self.disk.resolve(cwd, word, follow=follow)
        if path is None:
            self.unknown()
            self._write_in_known_folder(cwd, word, effect, by)
            return None
        if path.startswith(("/dev/", "/proc/")) and not path.startswith("/dev/shm/"):
            self.analysis.devices += [path] if path != "/dev/null" else []
            if "/cwd/" in path or "/root/" in path:
                self.unknown()
            return None
        if self.has_guessed:
            self.unknown()
        write = Write(path, effect, by)
        self.analysis.writes.append(write)
        if effect == REMOVAL:
            self.disk.put(path, ABSENT)
        elif effect == CONTENT and self.disk.kind(path) != FOLDER:
            write.replaces = self.disk.kind(path) == FILE
            self.disk.put(path, FILE)
        return write

    def write_text(self, cwd: str | None, word: str, by: str, *, appends: bool) -> tuple[Write, str] | None:
        """Start a write of text, and return it with the text that it adds to. Pass both to `fill`."""
        path = self.disk.resolve(cwd, word)
        kind = self.disk.kind(path) if path else ABSENT
        before = self.disk.text(path) if path and kind and appends else ""
        write = None if kind == FOLDER else self.write(cwd, word, CONTENT, by, follow=True)
        if write is None:
            return None
        write.appends = appends
        return write, before

    def fill(self, write: Write, before: str, text: str) -> None:
        write.text = text if is_known(text) else None
        self.disk.put(write.path, FILE, before + text)

    def _write_in_known_folder(self, cwd: str | None, word: str, effect: str, by: str) -> None:
        folder, slash, _ = word.partition(UNKNOWN)[0].rpartition("/")
        rest = word[len(folder + slash) :]
        if not slash and word.startswith(UNKNOWN):
            return
        path = self.disk.resolve(cwd, folder + slash or ".")
        if path and not is_known(rest) and ".." not in rest.split("/"):
            names = [as_typed(name).replace("/", "_") for name in rest.split("/")]
            if all(names):
                write = Write(os.path.join(path, *names), effect, by)
                write.is_exact = False
                self.analysis.writes.append(write)
