"""Find the files and folders that a shell line reads, as far as its words show."""

from __future__ import annotations

import os
import re

from pdks_covenant.packs.filtering import GREP_VALUED, GREPS
from pdks_covenant.shell.findings import CONTENT
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.state import TERMINAL
from pdks_covenant.shell.unknowns import sources_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.shell.findings import Analysis, Command

_OPEN_NOTHING = {
    *("cd", "pushd", "ls", "tree", "find", "fd", "du", "stat", "test", "[", "[[", "echo", "printf", "export"),
    *("basename", "dirname", "realpath", "readlink", "rm", "rmdir", "mkdir", "touch", "chmod", "chown", "ln"),
}
_TAKE_FOLDERS = (*GREPS, "git", "diff", "cp", "mv", "rsync", "scp", "tar", "zip")
_GIT_SHOWS = ("show", "diff", "blame", "log", "grep", "cat-file")
_EXCLUDING = "--exclude --exclude-dir --ignore"
_GIT_TEXTS = "-S -G -I --grep --author --committer --since --until --after --before --glob"


def read_by(analysis: Analysis, cwd: str) -> list[str]:
    """Return each path that is there and that a program is handed, unless it only lists or writes that."""
    written = {(write.by, write.path) for write in analysis.writes if write.effect == CONTENT}
    found = []
    for command in (command for command in analysis.commands if command.is_reached):
        for word in filter(None, _possible_paths(command)):
            path = os.path.join(command.cwd or cwd, word)
            # In `npm test`, the word is not the folder of that name.
            may_be_folder = "/" in word or command.words[0] in _TAKE_FOLDERS
            is_there = os.path.isfile(path) or (may_be_folder and os.path.isdir(path))
            if is_there and (command.words[0], os.path.realpath(path)) not in written:
                found.append(path)
    return list(dict.fromkeys(found))


def _possible_paths(command: Command) -> Iterator[str]:
    program, words = command.words[0], command.arguments
    yield "" if command.stdin.file == TERMINAL else command.stdin.file
    substitutions = (re.fullmatch(r"\$\(< ?(\S+) ?\)", it) for word in words for it in sources_in(word))
    yield from (found[1] for found in substitutions if found)
    if program in _OPEN_NOTHING or (program == "git" and "".join(words[:1]) not in _GIT_SHOWS):
        return
    if program in GREPS:
        yield from _searched(command)
        return
    for word in _named_to_git(words) if program == "git" else _named(words, _EXCLUDING):
        # As in `if=FILE`, `@FILE` and `HEAD:FILE`.
        yield from (word, re.split("[=@:]", word)[-1])


def _named(words: list[str], no_paths: str) -> list[str]:
    """Return the operands and the options' values, but for those of the options in `no_paths`."""
    options = CommandOptions(words, no_paths)
    return [*options.operands, *(value for name, value in options.given if name not in no_paths.split())]


def _named_to_git(words: list[str]) -> list[str]:
    if words[0] != "grep":
        return _named(words[1:], f"{_EXCLUDING} {_GIT_TEXTS}")
    options = CommandOptions(words[1:], f"{GREP_VALUED} --max-depth")
    return [*options.operands[not options.has("-e -f") :], *options.values("-f")]


def _searched(command: Command) -> list[str]:
    options = CommandOptions(command.arguments, GREP_VALUED)
    paths = options.operands[not options.has("-e --regexp -f --file") :]
    goes_down = not command.words[0].endswith("grep") or options.has("-r -R --recursive")
    return [*(paths or ([os.curdir] if goes_down else [])), *options.values("-f --file")]
