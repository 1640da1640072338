"""Model archivers and compressors."""

from __future__ import annotations

from pdks_covenant.shell.disk import FILE, FOLDER
from pdks_covenant.shell.options import CommandOptions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}
_INVERSES = {"gunzip": "gzip", "bunzip2": "bzip2", "unxz": "xz", "unzstd": "zstd"}


def _compressor(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-S --suffix -T -o")
    if options.has("-c --stdout --to-stdout -l --list -t --test"):
        return
    tool = _INVERSES.get(call.name, call.name)
    suffix = options.value("-S --suffix", _SUFFIXES[tool])
    expands = call.name in _INVERSES or options.has("-d --decompress")
    keeps = not options.has("--rm") if tool == "zstd" else options.has("-k --keep")
    for word in _files(call, options):
        if word.endswith(suffix) == expands or call.path(word) is None:
            call.write(options.value("-o") or (word.removesuffix(suffix) if expands else word + suffix))
            if not keeps:
                call.remove(word)


def _files(call: ProgramCall, options: CommandOptions) -> list[str]:
    files = []
    for word in options.operands:
        if call.kind(word) != FOLDER:
            files += [word] if word != "-" else []
        elif options.has("-r --recursive"):
            files += [
                f"{word}/{path}" for path, kind in call.disk.below(call.path(word) or "") if kind == FILE
            ]
    return files


def _tar(call: ProgramCall) -> None:
    args = call.args
    if args and args[0].isalpha():
        # The old style: letters first, then their values in the same order.
        rest = args[:0:-1]
        args = []
        for letter in call.args[0]:
            args += ["-" + letter] + ([rest.pop()] if letter in "fCTXI" and rest else [])
        args += rest[::-1]
    options = CommandOptions(
        args, "-f --file -C --directory -T --files-from -X --exclude -I --strip-components"
    )
    archive, folder = options.value("-f --file", "-"), options.value("-C --directory", ".")
    if options.has("-c --create -r --append -u --update --delete") and archive != "-":
        call.write(archive)
    call.cwd = call.path(folder)
    if options.has("--remove-files"):
        for word in options.operands:
            call.remove(word, recursive=True)
    if options.has("-x --extract --get") and not options.has("-O --to-stdout"):
        _extract(call, [] if options.has("--strip-components -k --skip-old-files") else options.operands)


def _extract(call: ProgramCall, members: list[str]) -> None:
    call.unknown()
    for word in members:
        if "*" not in word:
            call.write(word, follow=False)


def _zip(call: ProgramCall) -> None:
    ends = [at for at, word in enumerate(call.args) if word in ("-x", "-i")]
    options = CommandOptions(call.args[: min(ends, default=len(call.args))], "-P -b")
    if options.operands and options.operands[0] != "-" and not options.has("-T -s"):
        archive, *members = options.operands
        call.write(archive if "." in archive.rpartition("/")[2] else archive + ".zip")
        for word in members if options.has("-m --move") else ():
            call.remove(word, recursive=True)


def _unzip(call: ProgramCall) -> None:
    options = CommandOptions(call.args, "-d -P")
    if not options.has("-l -t -p -c -v -Z"):
        call.cwd = call.path(options.value("-d", "."))
        _extract(call, [] if options.has("-x -j -n") else options.operands[1:])


PROGRAMS = {**dict.fromkeys((*_SUFFIXES, *_INVERSES), _compressor), "tar": _tar, "unzip": _unzip, "zip": _zip}
