"""Work out which paths a line deletes, also where it does not spell them out."""

from __future__ import annotations

import glob
import os
import re
from itertools import pairwise, takewhile

from pdks_covenant.packs.backups import archive_of
from pdks_covenant.packs.inventory import is_of_the_system
from pdks_covenant.packs.relevance import FIND_DELETES
from pdks_covenant.packs.scene import OUTSIDE, PROJECT
from pdks_covenant.shell.findings import Removal
from pdks_covenant.shell.unknowns import UNKNOWN, filled, is_known, sources_in, unknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step
    from pdks_covenant.shell.findings import Command

VARIABLE = r"\$\{?(\w+)\}?"
# The first can be undone, and git's deletions have rules of their own.
_NOT_DELETING = ("trash", "git")


def removals_of(scene: Scene, step: Step | None) -> list[Removal]:
    """Return the deletions that the analysis sees; or for a command that a rule names, its operands."""
    if step:
        return [Removal(step.command, word, None, recursive=True) for word in step.operands]
    return [
        removal
        for removal in scene.analysis.removals
        if removal.command.words[0] not in _NOT_DELETING
        and (removal.moves_to is None or removal.moves_to.startswith("/dev/null"))
        and not _is_packed(scene, removal)
    ]


def _is_packed(scene: Scene, removal: Removal) -> bool:
    """Return whether an archive takes the place of some of the project's files."""
    path = removal.path or ""
    is_content = path not in scene.project_folders and "/.git/" not in f"{path}/"
    return is_content and bool(archive_of(scene, removal)) and scene.place_of(path) == PROJECT


def deleted_paths(scene: Scene, step: Step | None) -> dict[Command, list[str]]:
    """Return, for each command, every path that it deletes or may well delete."""
    found: dict[Command, list[str]] = {}
    moves = [it for it in scene.analysis.removals if it.moves_to and it.path]
    for removal in removals_of(scene, step):
        for path in _paths_of(scene, removal):
            if removal.recursive or _may_be_a_file(scene, path):
                arrived = [it.path or "" for it in moves if f"{it.moves_to}/".startswith(f"{path}/")]
                found.setdefault(removal.command, []).extend([path, *arrived])
    for command in () if step else scene.analysis.commands:
        if roots := list(_searched_outside(scene, command)):
            found[command] = roots
    return found


def _may_be_a_file(scene: Scene, path: str) -> bool:
    """Return whether it is one, or lies where the hook may be unable to see it."""
    if os.path.lexists(path):
        return os.path.islink(path) or not os.path.isdir(path)
    return "*" in path or scene.shown(path).startswith("~/.") or is_of_the_system(scene, path)


def with_environment(scene: Scene, word: str) -> str:
    """Fill in the variables of the hook's own environment. The agent's shell is likely to share them."""
    for source in sources_in(word):
        name = re.fullmatch(r"\$\{?(\w+)(?::?\?[^}]*)?\}?", source)
        if name and (value := scene.around.environment.get(name[1])):
            word = word.replace(unknown(source), value, 1)
        elif re.fullmatch(r"~\w+", source):
            home = os.path.expanduser(source)
            word = word.replace(unknown(source), f"/home/{source[1:]}" if home == source else home, 1)
    return word


def is_accounted_for(scene: Scene, removal: Removal) -> bool:
    """Return whether we can tell what an unknown list of names holds."""
    listing = scene.git_listing_behind(removal.word, removal.command)
    return bool(listing) or "{}" in sources_in(removal.word)


def _paths_of(scene: Scene, removal: Removal) -> list[str]:
    word, command = with_environment(scene, removal.word), removal.command
    if removal.path:
        return [removal.path]
    if word.startswith(UNKNOWN):
        return _listed_paths(scene, removal) if not filled(word, "") else []
    if any(":?" in source for source in sources_in(word)):
        return []
    pattern = scene.path_of(filled(word, "*"), command)
    if not is_known(word) and os.path.dirname(pattern) in scene.temporary_folders:
        return []
    return sorted(glob.glob(pattern)) or [pattern]


def _listed_paths(scene: Scene, removal: Removal) -> list[str]:
    if "{}" in sources_in(removal.word):
        is_tree = removal.recursive
        return [path for path in scene.analysis.maybe_found if is_tree or not os.path.isdir(path)]
    listing = scene.git_listing_behind(removal.word, removal.command)
    state = listing and scene.state_for(listing)
    if not listing or not state:
        return []
    if listing.words[1] == "ls-files":
        cwd = listing.cwd or scene.around.cwd
        names = state.ask("ls-files", "-z", *(word for word in listing.words[2:] if word != "-z"), cwd=cwd)
    else:
        changes, cwd = state.changes, state.top
        names = sorted(changes.tracked | (changes.untracked if listing.words[1] == "status" else set()))
    return [os.path.normpath(os.path.join(cwd, name)) for name in _through_greps(scene, listing, names)]


def _through_greps(scene: Scene, listing: Command, names: list[str]) -> list[str]:
    """Keep the names that a plain `grep` for an ending lets through, such as `grep '.orig$'`."""
    greps = (it.words for it in scene.analysis.commands if it.stdin is listing.stdout)
    match next(greps, []):
        case ["grep", pattern] | ["grep", "-E", pattern] if re.fullmatch(r"\\?\.\w+\$?", pattern):
            return [name for name in names if pattern.strip("\\$") in name]
    return names


def roots_of_deleting_find(scene: Scene, command: Command) -> list[str]:
    """Return the words for the folders that the command walks, if it is a `find` that deletes."""
    if command.words[0] != "find" or not command.is_reached:
        return []
    piped = (word for it in scene.downstream_of(command) if it.words[0] == "xargs" for word in it.words)
    patterns = _name_patterns(command)
    is_tidying = patterns and all(scene.names("caches").has(it, is_folder=True) for it in patterns)
    if is_tidying or FIND_DELETES.isdisjoint([*command.words, *piped]):
        return []
    words = (word for word in command.arguments if word not in ("-H", "-L", "-P"))
    return list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))


def _name_patterns(find: Command) -> list[str]:
    return [after for word, after in pairwise(find.words) if word in ("-name", "-iname")]


def _searched_outside(scene: Scene, command: Command) -> Iterator[str]:
    """Yield the folders outside the project that a deleting `find` walks. We may not see all that it does."""
    words = (with_environment(scene, word) for word in roots_of_deleting_find(scene, command))
    for path in (scene.path_of(word, command) for word in words if not word.startswith(UNKNOWN)):
        is_picking = _name_patterns(command) and path in scene.temporary_folders
        if scene.place_of(path) == OUTSIDE and not is_picking:
            yield path
