"""Model `chmod` and the programs like it."""

from __future__ import annotations

import os
import stat

from pdks_covenant.shell.findings import ATTRIBUTES
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.sweeps import may_change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_WHO = {"u": 0o700, "g": 0o070, "o": 0o007, "a": 0o777}
_WHAT = {"r": 0o444, "w": 0o222, "x": 0o111}


def _attributes(call: ProgramCall) -> None:
    # In `chmod -x file` the mode looks like an option.
    args = ["a" + word if word[:1] == "-" and word[1:2] in tuple("rwxXstia") else word for word in call.args]
    options = CommandOptions(args, "--reference")
    mode, *files = ["", *options.operands] if options.has("--reference") else options.operands or [""]
    recursive, follow = options.has("-R --recursive"), not options.has("-h --no-dereference")
    for word in files:
        if call.name == "chmod" and recursive and _only_adds_rights(mode):
            may_change(call, word, word, ATTRIBUTES, follow=follow, recursive=True)
        elif call.name != "chmod" or recursive or not _has_mode(call, word, mode):
            call.change(word, ATTRIBUTES, follow=follow, recursive=recursive)


def _only_adds_rights(mode: str) -> bool:
    return "+" in mode and set(mode) <= set("ugoa+rwxX,")


def _has_mode(call: ProgramCall, word: str, mode: str) -> bool:
    path = call.path(word)
    if not path or not call.disk.kind(path) or call.disk.was_changed(path):
        return False
    current = stat.S_IMODE(os.stat(path).st_mode)
    if mode and not mode.strip("01234567"):
        return current == int(mode, 8)
    who, sign, what = mode.partition("+" if "+" in mode else "-")
    if not sign or not set(what) <= set(_WHAT) or not set(who) <= set(_WHO):
        return False
    bits = _union(_WHO, who or "a") & _union(_WHAT, what)
    return current & bits == (bits if sign == "+" else 0)


def _union(bits: dict[str, int], letters: str) -> int:
    union = 0
    for letter in letters:
        union |= bits[letter]
    return union


PROGRAMS = dict.fromkeys(("chattr", "chgrp", "chmod", "chown"), _attributes)
