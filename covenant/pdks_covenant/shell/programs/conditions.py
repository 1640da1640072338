"""Decide `test`, `[` and `[[`, which keeps `[ -f x ] || cp y x` from counting as a write."""

from __future__ import annotations

import os

from pdks_covenant.shell.disk import FILE, FOLDER, LINK
from pdks_covenant.shell.globs import is_pattern, matches
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_ANY = (FILE, FOLDER)
_KINDS = {"-e": _ANY, "-r": _ANY, "-s": _ANY, "-f": (FILE,), "-d": (FOLDER,), "-L": (LINK,), "-h": (LINK,)}
_ORDERS = {"-eq": (0,), "-ne": (-1, 1), "-lt": (-1,), "-le": (-1, 0), "-gt": (1,), "-ge": (0, 1)}


def _test(call: ProgramCall) -> None:
    call.print("")
    words = call.args if call.name == "test" else call.args[:-1]
    call.succeeded = None if "(" in words or len(words) > 100 else _holds(call, words)


def _holds(call: ProgramCall, words: list[str]) -> bool | None:
    for joiner, decisive in (("||", True), ("-o", True), ("&&", False), ("-a", False)):
        if joiner in words[1:-1]:
            at = words.index(joiner, 1)
            sides = (_holds(call, words[:at]), _holds(call, words[at + 1 :]))
            return decisive if decisive in sides else None if None in sides else not decisive
    if len(words) > 1 and words[0] == "!":
        inner = _holds(call, words[1:])
        return None if inner is None else not inner
    if not all(map(is_known, words)):
        return None
    if len(words) == 3:
        return _compared(call, *words)
    if len(words) == 2:
        return bool(words[1]) == (words[0] == "-n") if words[0] in ("-n", "-z") else _file_is(call, *words)
    return any(words) if len(words) < 2 else None


def _file_is(call: ProgramCall, operator: str, word: str) -> bool | None:
    path = call.path(word, follow=operator not in ("-L", "-h"))
    # An earlier change may have been made in a branch that is not taken.
    if operator not in _KINDS or path is None or call.disk.was_changed(path):
        return None
    kind = call.disk.kind(path)
    if not kind:
        return False if call.disk.is_settled else None
    return os.path.getsize(path) > 0 if operator == "-s" else kind in _KINDS[operator]


def _compared(call: ProgramCall, left: str, operator: str, right: str) -> bool | None:
    if operator in ("=", "==", "!="):
        if call.name != "[[" or not is_pattern(right):
            return (left == right) == (operator != "!=")
        if any(part.quoted and is_pattern(part.text) for word in call.node.words for part in word.parts):
            return None
        return matches(left, right) == (operator != "!=")
    try:
        return (int(left) > int(right)) - (int(left) < int(right)) in _ORDERS[operator]
    except (ValueError, KeyError):
        return None


PROGRAMS = dict.fromkeys(("[", "[[", "test"), _test)
