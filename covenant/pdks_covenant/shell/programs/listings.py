"""Model the programs that print names."""

from __future__ import annotations

import os

from pdks_covenant.shell import limits
from pdks_covenant.shell.disk import FOLDER
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import UNKNOWN, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def _ls(call: ProgramCall) -> None:
    options = CommandOptions(call.args)
    if not call.context.stdout.takes_listings or any(
        name not in "-1 -a -A -d -r -t" for name, _ in options.given
    ):
        return
    lines = []
    for word in options.operands or ["."]:
        path = call.path(word)
        if path is None:
            lines.append(UNKNOWN)
        elif call.disk.kind(path) == FOLDER and not options.has("-d"):
            lines += [name for name, _ in call.disk.entries(path) if name[0] != "." or options.has("-a -A")]
        elif call.disk.kind(path):
            lines.append(word)
    if options.has("-t") and len(lines) > 1:
        folder = "".join(options.operands[:1]) if len(options.operands) < 2 else ""
        try:
            lines.sort(key=lambda name: -os.stat(call.path(os.path.join(folder, name)) or "").st_mtime_ns)
        except OSError:
            return
    call.print_lines(lines[::-1] if options.has("-r") else lines)


def _basename(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-s --suffix")
    words, suffix = options.operands, options.value("-s --suffix")
    if not options.given:
        words, suffix = words[:1], "".join(words[1:2])
    if is_known("".join(call.args)):
        call.print_lines([word.rstrip("/").rpartition("/")[2].removesuffix(suffix) for word in words])


def _dirname(call: ProgramCall) -> None:
    if is_known("".join(call.args)):
        words = CommandOptions(call.args).operands
        call.print_lines([os.path.dirname(word.rstrip("/") or word) or "." for word in words])


def _realpath(call: ProgramCall) -> None:
    options = CommandOptions(call.args)
    is_canonical = call.name == "realpath" or options.has("-f -e -m")
    if (
        is_canonical
        and call.context.stdout.takes_listings
        and not options.has("--relative-to --relative-base")
    ):
        call.print_lines([call.path(word) or UNKNOWN for word in options.operands])


def _seq(call: ProgramCall) -> None:
    if 0 < len(call.args) < 4 and all(word.isdecimal() and len(word) < 10 for word in call.args):
        *start, last = map(int, call.args)
        first, step = [*start, 1, 1][:2]
        numbers = range(first, last + 1, step or 1)
        if len(numbers) <= limits.LOOP_ROUNDS:
            call.print_lines([str(number) for number in numbers])


PROGRAMS = {
    "basename": _basename,
    "dirname": _dirname,
    "ls": _ls,
    "readlink": _realpath,
    "realpath": _realpath,
    "seq": _seq,
}
