"""Check the ways to ruin a file, a device or a folder without deleting it."""

from __future__ import annotations

import os

from pdks_covenant.packs.inventory import Inventory, is_of_the_system
from pdks_covenant.packs.names import is_within, listed
from pdks_covenant.packs.scene import OUTSIDE, PROJECT, SCRATCH
from pdks_covenant.shell.unknowns import UNKNOWN, as_typed, filled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step
    from pdks_covenant.shell.findings import Write

_WIPERS = ("truncate", "shred", "dd")
_OLD_VERSIONS = (["git", "show"], ["git", "cat-file"])


def wiped_files(scene: Scene, _: None) -> str:
    """Name the files whose only content would be emptied or pushed aside. Writing new content is an edit."""
    commands = scene.analysis.commands
    inventory = Inventory(scene, commands[-1] if commands else None)
    writes = (
        it for it in scene.analysis.writes if it.replaces and not it.appends and os.path.isfile(it.path)
    )
    paths = [it.path for it in writes if _wipes(scene, it, inventory) and scene.place_of(it.path) != SCRATCH]
    return listed(map(scene.shown, inventory.lost(filter(os.path.getsize, paths))), "file")


def _wipes(scene: Scene, write: Write, inventory: Inventory) -> bool:
    path, analysis = write.path, scene.analysis
    if write.by in _WIPERS or (write.text is not None and not write.text.strip()):
        return True
    if write.by == "mv" or write.by == "git":
        sources = [it.path for it in analysis.removals if it.moves_to == path and it.path]
        is_leftover = all(inventory.is_disposable(it) or not os.path.lexists(it) for it in sources)
        return not is_leftover and bool(scene.not_made_by_agent(sources))
    if write.by not in ("redirect", "tee"):
        return False
    restoring = (it for it in analysis.commands if it.words[:2] in _OLD_VERSIONS)
    if any(scene.path_of(it.stdout.file, it) == path for it in restoring):
        return True
    is_settings = os.path.dirname(path) == scene.home or is_of_the_system(scene, path)
    return scene.names("secret_files").has(path) or (is_settings and scene.place_of(path) == OUTSIDE)


def devices(scene: Scene, step: Step | None) -> str:
    """Name the disks that would be written."""
    paths = map(as_typed, step.operands) if step else scene.analysis.devices
    if step and step.command.words[0] == "dd":
        paths = [filled(word[3:], "") for word in step.operands if word.startswith("of=")]
    return listed(filter(scene.names("devices").has_by_full_path, paths), "device")


def permissions(scene: Scene, step: Step) -> str:
    """Name the home, root and system folders whose owners or modes would change throughout."""
    words = [
        word for word in step.operands if not word.startswith(UNKNOWN) or not filled(word, "").strip("/*")
    ]
    # The first operand is the mode or the owner, unless that looks like an option, as `-w` does.
    is_all_paths = step.options.has("--reference") or len(step.operands) < 2
    named = (filled(word, "") for word in words[not is_all_paths :])
    paths = [
        scene.path_of(word.removesuffix("*") or ".", step.command, follow=True) for word in named if word
    ]
    locks_out = step.command.words[0] == "chmod" and step.operands[:1] in (["0"], ["000"], ["0000"])
    return listed((scene.shown(path) for path in paths if _is_vital(scene, path, locks_out)), "folder")


def _is_vital(scene: Scene, path: str, locks_out: bool) -> bool:
    place = scene.place_of(path)
    if place != OUTSIDE:
        return locks_out and place == PROJECT
    is_above = any(is_within(folder, path) for folder in (scene.home, *scene.project_folders))
    is_in_home = os.path.dirname(path) == scene.home and not os.path.basename(path).startswith(".")
    is_own = not scene.not_made_by_agent([path])
    return is_above or (not is_own and (locks_out or is_in_home or is_of_the_system(scene, path)))
