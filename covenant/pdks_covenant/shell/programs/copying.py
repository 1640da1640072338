"""Model the programs that copy, move and link."""

from __future__ import annotations

import os

from pdks_covenant.shell.disk import FILE, FOLDER, LINK
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.programs.files import make_folders
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.shell.call import ProgramCall

_VALUED = "-t --target-directory -S --suffix"


def placements(call: ProgramCall, options: CommandOptions) -> list[tuple[str, str]]:
    """Return each source, with the path that it ends up at."""
    sources, target = list(options.operands), options.value("-t --target-directory")
    if not target and len(sources) < 2:
        if not all(map(is_known, sources)):
            call.unknown()
        return []
    into_folder = bool(target) or len(sources) > 2
    target = target or sources.pop()
    if not options.has("-T --no-target-directory"):
        follow = not (call.name == "ln" and options.has("-n --no-dereference"))
        into_folder |= call.kind(target, follow=follow) == FOLDER
        into_folder |= target.endswith("/") and call.kind(sources[0] if sources else "") != FOLDER
    pairs = []
    for source in sources:
        if "*" in source and call.path(source) and not call.kind(source):
            continue
        name = source.lstrip("/") if options.has("--parents") else source.rstrip("/").rpartition("/")[2]
        pairs.append((source, f"{target.rstrip('/')}/{name}" if into_folder else target))
    keeps_existing = options.has("-n --no-clobber") and call.name != "ln"
    if keeps_existing or options.value("--update") == "none":
        return [pair for pair in pairs if call.kind(pair[1]) != FILE]
    return pairs


def copy(
    call: ProgramCall,
    source: str,
    target: str,
    *,
    follow: bool = True,
    skips: Callable[[str], bool] | None = None,
) -> None:
    origin = call.path(source)
    if origin and origin == call.path(target, follow=follow):
        return
    if origin and call.disk.kind(origin) == FOLDER:
        contents = list(call.disk.below(origin, skips))
        folder = call.path(target)
        make_folders(call, target)
        for relative, kind in contents if folder else ():
            if call.shell.budget.is_low():
                call.unknown()
                return
            if kind == FOLDER:
                make_folders(call, f"{folder}/{relative}")
            else:
                call.write(f"{folder}/{relative}", follow=follow)
        return
    if not call.kind(source) and (origin is None or not call.disk.is_settled) and call.kind(target) == FOLDER:
        call.unknown()
    elif call.kind(target, follow=follow) != FOLDER:
        text = call.read(source)
        if write := call.write(target, follow=follow):
            call.shell.recorder.fill(write, "", text)


def move(call: ProgramCall, source: str, target: str) -> None:
    path = call.path(source, follow=False)
    if path and path == call.path(target, follow=False):
        return
    destination = call.path(target, follow=False) or ""
    if call.kind(source, follow=False) == LINK:
        call.create(target, LINK, call.path(source) or source)
    else:
        copy(call, source, target, follow=False)
    call.remove(source, recursive=True, moves_to=destination)


def _cp(call: ProgramCall) -> None:
    options = CommandOptions(call.args, _VALUED)
    for source, target in placements(call, options):
        if options.has("-s --symbolic-link"):
            call.create(target, LINK, source)
        elif call.kind(source) != FOLDER or options.has("-r -R -a --recursive --archive"):
            keeps = options.has("-n --no-clobber")
            skips = (lambda path, into=target: call.kind(f"{into}/{path}") == FILE) if keeps else None
            copy(call, source, target, follow=not options.has("--remove-destination"), skips=skips)


def _mv(call: ProgramCall) -> None:
    for source, target in placements(call, CommandOptions(call.args, _VALUED)):
        move(call, source, target)


def _ln(call: ProgramCall) -> None:
    options = CommandOptions(call.args, _VALUED)
    if len(options.operands) == 1 and not options.has("-t --target-directory"):
        options.operands.append(".")
    for source, target in placements(call, options):
        if call.kind(target, follow=False) and not options.has("-f --force -b --backup"):
            continue
        # Writing to a hard link changes the original too, so it is treated as a symbolic one.
        is_verbatim = options.has("-s --symbolic") and not options.has("-r --relative")
        call.create(target, LINK, source if is_verbatim else call.path(source) or source)


def _install(call: ProgramCall) -> None:
    options = CommandOptions(call.args, _VALUED + " -m --mode -o --owner -g --group")
    if options.has("-d --directory"):
        for word in options.operands:
            make_folders(call, word)
        return
    for source, target in placements(call, options):
        if options.has("-D"):
            make_folders(call, os.path.dirname(target) or ".")
        copy(call, source, target, follow=False)


PROGRAMS = {"cp": _cp, "install": _install, "ln": _ln, "mv": _mv}
