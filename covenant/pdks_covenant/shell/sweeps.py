"""Judge writes that may leave a file as it is, as a formatter's does.

One that reaches a protected file only through a folder or a glob is not blocked: the comparison after the
call tells whether the file changed.
"""

from __future__ import annotations

import os

from pdks_covenant.shell.findings import CONTENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.protection import Protection
    from pdks_covenant.shell.call import ProgramCall

_LONGEST_READ = 1_000_000


class Sweep:
    """The operand through which a program such as a formatter reaches a file."""

    def __init__(self, operand: str, cwd: str, changes: Callable[[str], bool] | None) -> None:
        self._operand, self._cwd, self._changes = operand, cwd, changes

    def hits(self, protection: Protection, path: str, line: str) -> bool:
        """Return whether the line names the file or its protected folder, or is known to change it."""
        named = self._named_in(line)
        if (named == self._operand and not os.path.isdir(named)) or protection.entry_for(f"{named}{os.sep}*"):
            return True
        return self._changes is not None and self._changes(path)

    def _named_in(self, line: str) -> str:
        """Return the operand, without the last names of it that a glob or a listing supplied."""
        path, here = self._operand, os.path.join(self._cwd, "")
        while os.path.basename(path) not in line and not here.startswith(os.path.join(path, "")):
            path = os.path.dirname(path)
        return path


def may_change(
    call: ProgramCall,
    word: str,
    operand: str,
    effect: str = CONTENT,
    *,
    follow: bool = True,
    recursive: bool = False,
    changes: Callable[[str], bool] | None = None,
) -> None:
    """Record a write of `word`, which the program reached through `operand`.

    `changes` tells from a file's path that the write would alter it. It is asked only about protected files.
    """
    write = call.change(word, effect, follow=follow, recursive=recursive)
    if write and call.cwd and (place := call.path(operand, follow=False)):
        write.sweep = Sweep(place, call.cwd, changes)


def start_of(path: str) -> str:
    """Return a regular file's text, or as much as is cheap to search. Empty if it cannot be read."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_LONGEST_READ)
    except OSError:
        return ""
