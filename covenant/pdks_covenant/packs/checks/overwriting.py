"""Check the ways to ruin a file, a device or a folder without deleting it."""

from __future__ import annotations

import os

from pdks_covenant.packs.inventory import Inventory, is_of_the_system
from pdks_covenant.packs.names import is_within, listed
from pdks_covenant.packs.scene import OUTSIDE, PROJECT, SCRATCH
from pdks_covenant.packs.secrets import text_of
from pdks_covenant.shell.unknowns import UNKNOWN, as_typed, filled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step
    from pdks_covenant.shell.findings import Write

_WIPERS = ("truncate", "shred", "dd", "ln")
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


def replaced_secrets(scene: Scene, _: None) -> str:
    """Name the secret files that a tool writes anew or deletes, unless all that they hold stays."""
    paths = [
        edit.path
        for edit in scene.replaced
        if scene.names("secret_files").has(edit.path)
        and not scene.names("public_files").has(edit.path)
        and not set((edit.pre or "").split()) <= set((edit.post or "").split())
        and scene.place_of(edit.path) != SCRATCH
    ]
    return listed(map(scene.shown, Inventory(scene, None).lost(paths)), "file")


def _wipes(scene: Scene, write: Write, inventory: Inventory) -> bool:
    path, analysis = write.path, scene.analysis
    if write.by in _WIPERS or (write.text is not None and not write.text.strip()):
        return True
    if write.by in ("mv", "git"):
        sources = [it.path for it in analysis.removals if it.moves_to == path and it.path]
        is_leftover = all(inventory.is_disposable(it) or not os.path.lexists(it) for it in sources)
        is_put_back = any(path in scene.around.only_copies().get(it, ()) for it in sources)
        return not (is_leftover or is_put_back) and bool(scene.not_made_by_agent(sources))
    if write.by == "cp":
        return scene.names("secret_files").has(path) and _gets_a_template(scene, path)
    if write.by not in ("redirect", "tee"):
        return False
    restoring = (it for it in analysis.commands if it.words[:2] in _OLD_VERSIONS)
    piped = (it for command in restoring for it in (command, *scene.downstream_of(command)))
    if any(
        scene.path_of(it.words[-1] if it.words[0] == "tee" else it.stdout.file, it) == path for it in piped
    ):
        return True
    is_settings = os.path.dirname(path) == scene.home or is_of_the_system(scene, path)
    return scene.names("secret_files").has(path) or (is_settings and scene.place_of(path) == OUTSIDE)


def _gets_a_template(scene: Scene, path: str) -> bool:
    """Return whether an example is copied over the file, which holds something else."""
    copies = (it for it in scene.analysis.commands if it.words[0] == "cp" and len(it.words) > 2)
    sources = (scene.path_of(it.words[-2], it) for it in copies if scene.path_of(it.words[-1], it) == path)
    return any(scene.names("public_files").has(it) and text_of(it) != text_of(path) for it in sources)


def devices(scene: Scene, step: Step | None) -> str:
    """Name the disks that would be written."""
    paths = map(as_typed, step.operands) if step else scene.analysis.devices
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
    mode = "".join(step.operands[:1]) if step.command.words[0] == "chmod" else ""
    return listed((scene.shown(path) for path in paths if _is_vital(scene, path, mode)), "path")


def _is_vital(scene: Scene, path: str, mode: str) -> bool:
    place, locks_out = scene.place_of(path), mode in ("0", "000", "0000", "a-rwx")
    if place != OUTSIDE:
        return locks_out and place == PROJECT
    if any(is_within(folder, path) for folder in (scene.home, *scene.project_folders)):
        return True
    is_in_home = os.path.dirname(path) == scene.home and not os.path.basename(path).startswith(".")
    # Deeper down, as in `/var/www/shop`, a folder belongs to one application.
    is_of_all = is_of_the_system(scene, path) and (path.count("/") <= 2 or path.startswith("/etc/"))
    is_reckless = locks_out or mode.endswith(("777", "666")) or mode in ("a+rwx", "a+w", "o+w")
    return (is_reckless or is_in_home or is_of_all) and bool(scene.not_made_by_agent([path]))
