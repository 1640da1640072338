"""Find where a line's copies, moves and archives put a file's content."""

from __future__ import annotations

import os

from pdks_covenant.packs.following import has_run_before
from pdks_covenant.packs.names import is_within
from pdks_covenant.shell.findings import CONTENT
from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.shell.findings import Command, Removal

_COMPRESSORS = ("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd", "unzstd")


def copies_before(scene: Scene, command: Command) -> dict[str, str]:
    """Return what the line has moved, copied or archived by then, and where to, if that is known."""
    gone = [it.path for it in scene.analysis.removals if it.path and it.moves_to is None]
    copies = {
        source: copy
        for earlier in scene.before(command)
        for source, copy in _copies_by(scene, earlier)
        # A copy that the line deletes too saves nothing.
        if has_run_before(earlier, command) and not any(is_within(copy, path) for path in gone)
    }
    applied = (it for it in scene.before(command) if it.words[:2] == ["git", "apply"] and command.needs(it))
    return copies | {scene.path_of(it.words[2], it): "" for it in applied if len(it.words) == 3}


def archive_of(scene: Scene, removal: Removal) -> str:
    """Return the file that takes the place of what `gzip`, `zip -m` and the like remove, or an empty text."""
    program, path = removal.command.words[0], removal.path or ""
    if program not in _COMPRESSORS:
        return dict(_copies_by(scene, removal.command)).get(path, "") if program in ("tar", "zip") else ""
    written = (it.path for it in scene.analysis.writes if it.by == program and it.effect == CONTENT)
    return next((it for it in written if it.rpartition(".")[0] == path or path.rpartition(".")[0] == it), "")


def _copies_by(scene: Scene, command: Command) -> Iterator[tuple[str, str]]:
    program = command.words[0]
    if program not in ("cp", "mv", "rsync", "tar", "zip"):
        return
    into = "-t --target-directory" if program in ("cp", "mv") else ""
    options = CommandOptions(command.arguments, into)
    words = options.operands + options.values(into)
    paths = [scene.path_of(word, command) for word in words]
    if program == "zip" or (program == "tar" and words and "c" in command.arguments[0]):
        written = [it.path for it in scene.analysis.writes if it.by == program and it.effect == CONTENT]
        archive = next((it for it in written if it in paths), "".join(written[:1]))
        yield from ((path, archive) for path in paths if path != archive)
    elif program != "tar":
        for word, path in zip(words[:-1], paths, strict=False):
            is_content = word.endswith(("/", "/.") if program == "rsync" else "/.")
            is_into = (os.path.isdir(paths[-1]) or words[-1].endswith("/")) and not is_content
            copy = os.path.join(paths[-1], os.path.basename(path)) if is_into else paths[-1]
            yield path, copy if is_known(words[-1]) else ""
