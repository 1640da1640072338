"""Tell whether a script of sed would change a file, as far as that is cheap."""

from __future__ import annotations

import re
import time

from pdks_covenant.shell.programs.regexes import LONGEST_SUBJECT, compiled
from pdks_covenant.shell.sweeps import start_of
from pdks_covenant.shell.unknowns import is_known

_SECONDS = 0.2
_FIELD = r"(?:\\.|(?!(?P=mark))[^\\\n])*+"
_COMMAND = (
    rf"[\s;]*+(?:[\d,$]*+s(?P<mark>[^\\\n])(?P<old>{_FIELD})(?P=mark)(?P<new>{_FIELD})(?P=mark)(?P<flags>\w*+)"
    r"|/(?P<address>(?:\\.|[^\\/\n])*+)/[^!;\n]*+(?!!))[\s;]*+"
)


def would_change(script: str, path: str, *, extended: bool) -> bool:
    """Look for a line that a command applies to. A command with no pattern counts as a change."""
    commands, at = [], 0
    while found := re.compile(_COMMAND).match(script, at):
        commands.append(found)
        at = found.end()
    if at < len(script):
        return True
    lines = [line for line in start_of(path).splitlines() if len(line) <= LONGEST_SUBJECT]
    deadline = time.monotonic() + _SECONDS
    for command in commands:
        pattern = command["old"] if command["mark"] else command["address"]
        ignores_case = "i" in (command["flags"] or "").lower()
        regex = compiled(pattern, extended=extended, ignore_case=ignores_case) if is_known(pattern) else None
        for line in lines:
            if regex is None or time.monotonic() > deadline:
                break
            if any(match[0] != command["new"] for match in regex.finditer(line)):
                return True
    return False
