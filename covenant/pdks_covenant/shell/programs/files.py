"""Model the programs that make, remove or alter the files that they name."""

from __future__ import annotations

import os

from pdks_covenant.shell.disk import FILE, FOLDER
from pdks_covenant.shell.findings import REMOVAL
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall


def _rm(call: ProgramCall) -> None:
    options = CommandOptions(call.args)
    if options.has("-i") and not options.has("-f --force") and "y" not in call.read():
        call.unknown()
        return
    recursive = options.has("-r -R --recursive") or call.name == "trash"
    for word in () if options.has("--help --version") else options.operands:
        if options.has("-d --dir") and call.kind(word, follow=False) == FOLDER:
            remove_if_empty(call, word)
        if word.rstrip("/").rpartition("/")[2] not in (".", ".."):
            call.remove(word, recursive=recursive)
        else:
            call.aim_at(word, recursive=recursive)


def remove_if_empty(call: ProgramCall, word: str) -> None:
    path = call.path(word, follow=False)
    if path is None or (call.disk.kind(path) == FOLDER and not call.disk.entries(path)):
        call.change(word, REMOVAL, follow=False, recursive=True)


def _rmdir(call: ProgramCall) -> None:
    options = CommandOptions(call.args)
    for word in options.operands:
        remove_if_empty(call, word)
        while options.has("-p --parents") and (word := word.rstrip("/").rpartition("/")[0]):
            remove_if_empty(call, word)


def make_folders(call: ProgramCall, word: str) -> None:
    path = call.path(word)
    if path is None:
        call.write(word)
    missing = []
    while path and not call.disk.kind(path) and path != os.path.dirname(path):
        missing.append(path)
        path = os.path.dirname(path)
    for folder in reversed(missing):
        call.create(folder, FOLDER)


def _mkdir(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-m --mode")
    for word in options.operands:
        make_folders(call, word)
    if not options.has("-v --verbose"):
        call.print("")
    call.succeeded = options.has("-p --parents") or None


def touch(call: ProgramCall, word: str) -> None:
    """Record the file's creation, if it is absent. A new time stamp changes nothing that git holds."""
    if not call.kind(word) and "*" not in word and (write := call.write(word)):
        call.disk.put(write.path, FILE, "")


def _touch(call: ProgramCall) -> None:
    options = CommandOptions(
        call.args, "-m --mode" if call.name == "mkfifo" else "-d --date -r --reference -t"
    )
    for word in () if options.has("-c --no-create") else options.operands:
        touch(call, word)


def _truncate(call: ProgramCall) -> None:
    for word in CommandOptions(call.args, "-s --size -r --reference").operands:
        call.write(word)


def _shred(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-n --iterations -s --size")
    for word in options.operands:
        call.change(word)
        if options.has("-u --remove"):
            call.remove(word)


def _dd(call: ProgramCall) -> None:
    for word in call.args:
        if word.startswith("of="):
            call.write(word[3:])
        elif word.startswith(UNKNOWN):
            call.unknown()


def _mktemp(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-p --suffix")
    template = options.operands[0] if options.operands else "tmp.XXXXXXXXXX"
    folder = options.value("-p --tmpdir")
    if not folder and (not options.operands or options.has("-t --tmpdir")):
        folder = call.state.text_of("TMPDIR", "") or "/tmp"
    # The real name is random. This one stands for it, and differs from the line's other ones.
    name = template.replace("XXX", f"X{len(call.shell.recorder.analysis.writes)}X", 1)
    word = os.path.join(folder, name + options.value("--suffix"))
    if not options.has("-u --dry-run"):
        call.create(word, FOLDER if options.has("-d --directory") else FILE, "")
    call.print(word + "\n" if call.context.stdout.takes_listings and call.path(word) else UNKNOWN)
    call.succeeded = True


PROGRAMS = {
    **dict.fromkeys(("rm", "trash", "unlink"), _rm),
    "dd": _dd,
    "mkdir": _mkdir,
    "mkfifo": _touch,
    "mktemp": _mktemp,
    "rmdir": _rmdir,
    "shred": _shred,
    "touch": _touch,
    "truncate": _truncate,
}
