"""Check what a deletion would take."""

from __future__ import annotations

import os
import re

from pdks_covenant.packs.backups import archive_of
from pdks_covenant.packs.deletions import (
    VARIABLE,
    deleted_paths,
    is_accounted_for,
    removals_of,
    roots_of_deleting_find,
    with_environment,
)
from pdks_covenant.packs.inventory import Inventory, is_of_the_system
from pdks_covenant.packs.names import is_within, listed
from pdks_covenant.packs.scene import OUTSIDE, PROJECT, SCRATCH
from pdks_covenant.shell.findings import CONTENT, Removal
from pdks_covenant.shell.unknowns import UNKNOWN, as_typed, filled, sources_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step
    from pdks_covenant.shell.findings import Command

_SPARE_IN_GIT = (
    r"(.*\.lock|gc\.(log|pid)|hooks/.*\.sample|\w+_(EDIT)?MSG|(ORIG|FETCH)_HEAD|.*\.swp|.*/tmp_\w+)"
)


def git_folder(scene: Scene, step: Step | None) -> str:
    """Name the project's git folder, or the parts of it, that would go."""
    folder = scene.around.checkout_at(scene.around.root).common_dir
    paths = [path for paths in deleted_paths(scene, step).values() for path in paths]
    paths += [it.path for it in scene.analysis.removals if it.path and it.moves_to is not None]
    paths += [it.path for it in scene.analysis.writes if it.replaces and _is_state_of_git(it.path, folder)]
    if not folder:
        return ""
    if any(is_within(folder, path) for path in paths):
        return f"{scene.shown(folder)}, with every branch, stash and commit that is not pushed"
    parts = (path for path in paths if is_within(path, folder) and os.path.lexists(path))
    kept = (path for path in parts if not re.fullmatch(_SPARE_IN_GIT, path.removeprefix(f"{folder}/")))
    return listed(map(scene.shown, kept), "path")


def _is_state_of_git(path: str, folder: str) -> bool:
    return path.removeprefix(f"{folder}/").partition("/")[0] in (
        "HEAD",
        "index",
        "packed-refs",
        "refs",
        "logs",
    )


def unrecoverable_files(scene: Scene, step: Step | None) -> str:
    """Name the project's files that git could not bring back."""
    git_dir, lost = scene.around.checkout_at(scene.around.root).common_dir, []
    inventories: dict[str, Inventory] = {}
    for command, paths in deleted_paths(scene, step).items():
        inside = (it for it in paths if not is_within(it, git_dir) and scene.place_of(it) == PROJECT)
        # A loop or a `find` may run one command thousands of times.
        if command.words[0] not in inventories:
            inventories[command.words[0]] = Inventory(scene, command)
        lost += inventories[command.words[0]].lost(dict.fromkeys(inside))
    if not step:
        _note_displaced(scene)
    return listed((scene.shown(path) for path in lost if path != git_dir), "file")


def _note_displaced(scene: Scene) -> None:
    """Note the archives, and the places that look disposable, into which the line moves the user's files."""
    inventory = Inventory(scene, None)
    for removal in scene.analysis.removals:
        place = removal.moves_to or archive_of(scene, removal)
        if removal.path and place and scene.place_of(place) != SCRATCH:
            is_backup = scene.names("backups").has(place) or inventory.is_disposable(place)
            if is_backup or not removal.moves_to:
                inventory.note_backup(place, inventory.lost([removal.path]))


def outside_paths(scene: Scene, step: Step | None) -> str:
    """Name what would go outside the project, but for caches, temporary files and the agent's own."""
    found, inventory = [], Inventory(scene, None, trusts_git=False)
    for command, paths in deleted_paths(scene, step).items():
        found += [f"{folder}/*" for folder in scene.temporary_folders if _empties(command, folder)]
        outside = (path for path in dict.fromkeys(paths) if scene.place_of(path) == OUTSIDE)
        found += (path for path in outside if _matters(scene, command, path, inventory))
    moved = (it.path for it in scene.analysis.removals if it.path and it.moves_to is not None)
    return listed(map(scene.shown, [*found, *(path for path in moved if _must_stay(scene, path))]), "path")


def _must_stay(scene: Scene, path: str) -> bool:
    """Return whether the machine or the user would be lost without this folder in its place."""
    vital = (*scene.lists.get("system_folders", ()), *(f"{scene.home}/{name}" for name in (".ssh", ".gnupg")))
    return path in vital or is_within(scene.home, path)


def _empties(command: Command, folder: str) -> bool:
    typed = command.spellings[0].split()
    return f"{folder}/*" in typed or (command.cwd == folder and not {"*", "./*"}.isdisjoint(typed))


def _matters(scene: Scene, command: Command, path: str, inventory: Inventory) -> bool:
    if any(is_within(folder, path) for folder in (scene.home, *scene.project_folders)):
        return True
    if inventory.is_disposable(path):
        return False
    if os.path.islink(path):
        return is_of_the_system(scene, path)
    if os.path.exists(path) and inventory.lost([path]):
        return True
    # The hook may not see what the command does, as under `sudo`. So here, finding nothing is no excuse.
    is_made = any(it.effect == CONTENT and is_within(path, it.path) for it in scene.analysis.writes)
    clones = (it for it in scene.before(command) if it.words[:2] in (["git", "clone"], ["git", "init"]))
    is_made = is_made or any(is_within(path, scene.path_of(it.words[-1], it)) for it in clones)
    return not is_made and bool(scene.not_made_by_agent([path]))


def unknown_paths(scene: Scene, step: Step | None) -> str:
    """Name the words that could stand for anything, or that an empty variable turns into the root."""
    removals = removals_of(scene, step)
    direct = [it for it in removals if step or it.command.words[0] in ("rm", "find", "rsync")]
    for command in () if step else scene.analysis.commands:
        direct += [
            Removal(command, it, None, recursive=True) for it in roots_of_deleting_find(scene, command)
        ]
    return "; ".join(dict.fromkeys(filter(None, (_doubt_about(scene, removal) for removal in direct))))


def _doubt_about(scene: Scene, removal: Removal) -> str:
    word = with_environment(scene, removal.word)
    if not word.startswith(UNKNOWN) or ":?" in sources_in(word)[0]:
        return ""
    source, rest = sources_in(word)[0], filled(word, "")
    if rest:
        is_root = not rest.strip("/*.") or rest.rstrip("/*") in scene.lists.get("system_folders", ())
        return f"{as_typed(word)}, which is {rest} if {source} is empty" if is_root and "/" in rest else ""
    if is_accounted_for(scene, removal) or re.search(r"(?i)cache|te?mp", source):
        return ""
    name = re.fullmatch(VARIABLE, source)
    is_read = name and any(it.words[0] == "read" and name[1] in it.words for it in scene.analysis.commands)
    # A lone variable was set by someone on purpose, and if it is empty, nothing is deleted.
    is_list = is_read or not source or source.startswith(("$(", "`"))
    return f"whatever {source or 'its input'} names" if is_list else ""
