"""Model `rsync`, where an end is local."""

from __future__ import annotations

from pdks_covenant.shell.disk import FILE, FOLDER
from pdks_covenant.shell.globs import matches
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.programs.copying import copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

_VALUED = (
    "-e --rsh --exclude --include -f --filter --exclude-from --include-from --files-from --chmod --chown"
)


def is_excluded(path: str, rules: list[tuple[str, str]]) -> bool:
    """Return whether the path is excluded. The first `--exclude` or `--include` that matches decides."""
    for name, pattern in rules:
        if name in ("--exclude", "--include"):
            pattern = pattern.rstrip("/").removeprefix("./")
            anchored = pattern.startswith("/")
            if matches(path, pattern.lstrip("/")) or (not anchored and matches(path, "*/" + pattern)):
                return name == "--exclude"
    return False


def _is_remote(word: str) -> bool:
    return ":" in word.partition("/")[0]


def _deletes(options: CommandOptions) -> bool:
    return any(name.startswith("--del") and name != "--delay-updates" for name, _ in options.given)


def _rsync(call: ProgramCall) -> None:
    options = CommandOptions(call.args, _VALUED)
    if options.has("-n --dry-run --list-only") or len(options.operands) < 2:
        return
    *sources, target = options.operands
    if options.has("-f --filter --exclude-from --include-from --files-from -R --relative"):
        call.unknown()
        if _deletes(options) and not _is_remote(target):
            call.aim_at(target, recursive=True)
        return
    for source in sources:
        if not _is_remote(target):
            _transfer(call, source, target, options)
        if options.has("--remove-source-files") and not _is_remote(source):
            call.remove(source, recursive=True, moves_to="")


def _transfer(call: ProgramCall, source: str, target: str, options: CommandOptions) -> None:
    is_folder = call.kind(source) == FOLDER or source.endswith("/")
    name = source.rpartition(":" if _is_remote(source) else "/")[2].rpartition("/")[2]
    if is_folder or target.endswith("/") or call.kind(target) == FOLDER or len(options.operands) > 2:
        target = f"{target}/{name}"
    if is_folder and (_is_remote(source) or not call.kind(source)):
        call.unknown()
        if _deletes(options):
            call.aim_at(target, recursive=True)
        return
    if (is_folder and not options.has("-r -a --recursive --archive")) or is_excluded(name, options.given):
        return
    keeps = options.has("--ignore-existing")
    if keeps and call.kind(target) == FILE:
        return

    def skips(path: str) -> bool:
        return is_excluded(path, options.given) or (keeps and call.kind(f"{target}/{path}") == FILE)

    folder = call.path(target)
    if folder and is_folder and _deletes(options):
        for path, _ in call.disk.below(folder, lambda path: is_excluded(path, options.given)):
            if not call.kind(f"{source}/{path}", follow=False):
                call.remove(f"{folder}/{path}", recursive=True)
    copy(call, source, target, follow=False, skips=skips)


PROGRAMS = {"rsync": _rsync}
