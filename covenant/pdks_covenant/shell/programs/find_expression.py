"""Evaluate the expression of `find` in three-valued logic: a test that we cannot make is None."""

from __future__ import annotations

import os
import time

from pdks_covenant.shell.disk import FILE, FOLDER, LINK
from pdks_covenant.shell.globs import matches
from pdks_covenant.shell.unknowns import is_known

EXECUTORS = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTERS = ("-print", "-print0", "-printf", "-ls", "-fprint", "-fprint0", "-fprintf", "-fls")
_ACTIONS = (*EXECUTORS, *_PRINTERS, "-delete")
_SETTINGS = ("-maxdepth", "-mindepth", "-depth", "-xdev", "-mount", "-follow", "-regextype", "-daystart")
_BARE = (
    "-delete -print -print0 -ls -prune -quit -empty -true -false -depth -xdev -mount -follow -noleaf "
    "-daystart -readable -writable -executable -nouser -nogroup"
)
_TYPES = {FILE: "f", FOLDER: "d", LINK: "l"}
_SIZE_UNITS = {"c": 1, "w": 2, "b": 512, "k": 2**10, "M": 2**20, "G": 2**30}


class FoundFile:
    """One file or folder that the walk reaches."""

    def __init__(self, word: str, path: str, kind: str) -> None:
        self.word = word
        self.path = path
        self.kind = kind
        self.is_pruned = False


class Primary:
    """A test, an action, or `and`, `or` or `not` over its operands."""

    def __init__(self, name: str, operands: list[Primary] | None = None) -> None:
        self.name = name
        self.operands = operands or []
        self.args: list[str] = []
        self.is_batched = False


class Expression:
    """A parsed expression of `find`."""

    def __init__(self, words: list[str]) -> None:
        self.actions: list[Primary] = []
        self.min_depth, self.max_depth = 0, 10_000
        self._pending = words[::-1]
        self._root = self._alternatives()
        if not self.actions:
            self.actions.append(Primary("-print"))
            self._root = Primary("and", [self._root, *self.actions])

    def actions_for(self, entry: FoundFile) -> list[tuple[Primary, bool]]:
        """Return the actions for this file, each with whether it is sure to be reached."""
        reached: list[tuple[Primary, bool]] = []
        _evaluate(self._root, entry, True, reached)
        return reached

    def _alternatives(self) -> Primary:
        groups: list[list[Primary]] = [[]]
        while self._pending and (word := self._pending.pop()) != ")":
            if word in ("-o", "-or"):
                groups.append([])
            elif word not in ("-a", "-and"):
                groups[-1].append(self._primary(word))
        return Primary("or", [Primary("and", group) for group in groups])

    def _primary(self, word: str) -> Primary:
        pending = self._pending
        if word == "(":
            return self._alternatives()
        if word in ("!", "-not") and pending:
            return Primary("not", [self._primary(pending.pop())])
        primary = Primary(word)
        if word in EXECUTORS:
            while pending and pending[-1] != ";" and [*primary.args[-1:], pending[-1]] != ["{}", "+"]:
                primary.args.append(pending.pop())
            primary.is_batched = bool(pending) and pending.pop() == "+"
        elif word not in _BARE.split() and word.startswith("-"):
            primary.args = [pending.pop() for _ in range(1 + (word == "-fprintf")) if pending]
        if word in _ACTIONS:
            self.actions.append(primary)
        elif word in ("-maxdepth", "-mindepth") and (depth := "".join(primary.args)[:9]).isdecimal():
            setattr(self, word[1:4] + "_depth", int(depth))
        return primary


def _evaluate(
    primary: Primary, entry: FoundFile, is_sure: bool, reached: list[tuple[Primary, bool]]
) -> bool | None:
    name = primary.name
    if name in ("and", "or"):
        decisive, in_doubt = name == "or", False
        for operand in primary.operands:
            result = _evaluate(operand, entry, is_sure and not in_doubt, reached)
            if result is decisive:
                return result
            in_doubt |= result is None
        return None if in_doubt else not decisive
    if name == "not":
        result = _evaluate(primary.operands[0], entry, is_sure, reached)
        return None if result is None else not result
    if name in _ACTIONS:
        reached.append((primary, is_sure))
        return None if name in EXECUTORS and not primary.is_batched else True
    if name == "-prune":
        entry.is_pruned = True
    if name in (*_SETTINGS, "-prune", "-true", "-false"):
        return name != "-false"
    argument = "".join(primary.args)
    return _test(name, argument, entry) if is_known(argument) else None


def _test(name: str, argument: str, entry: FoundFile) -> bool | None:
    if name == "-type":
        return _TYPES[entry.kind] in argument
    if name in ("-name", "-iname", "-path", "-ipath", "-wholename"):
        text = entry.word.rstrip("/").rpartition("/")[2] if name in ("-name", "-iname") else entry.word
        return matches(text.lower(), argument.lower()) if name[1] == "i" else matches(text, argument)
    if name in ("-regex", "-iregex"):
        return _regex_test(argument, entry.word, ignore_case=name == "-iregex")
    try:
        return _status_test(name, argument, entry)
    except (OSError, ValueError):
        return None


def _regex_test(pattern: str, word: str, *, ignore_case: bool) -> bool | None:
    from pdks_covenant.shell.programs.regexes import LONGEST_SUBJECT, compiled

    # The dialects differ mainly in whether groups are escaped, so the pattern shows which one it is in.
    regex = compiled(pattern, extended="\\(" not in pattern and "\\|" not in pattern, ignore_case=ignore_case)
    return bool(regex.fullmatch(word)) if regex and len(word) <= LONGEST_SUBJECT else None


def _status_test(name: str, argument: str, entry: FoundFile) -> bool | None:
    status = os.lstat(entry.path)
    if name == "-empty":
        return not (os.listdir(entry.path) if entry.kind == FOLDER else status.st_size)
    if name == "-size":
        unit = _SIZE_UNITS.get(argument[-1:], 512)
        return _compares(-(-status.st_size // unit), argument.rstrip("cwbkMG"))
    if name in ("-mtime", "-mmin"):
        age = time.time() - status.st_mtime
        return _compares(int(age // 86_400) if name == "-mtime" else age / 60, argument)
    return None


def _compares(value: float, bound: str) -> bool:
    number = abs(int(bound))
    return value > number if bound[0] == "+" else value < number if bound[0] == "-" else value == number
