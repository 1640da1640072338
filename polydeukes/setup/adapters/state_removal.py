"""Delete our records and caches, in every working tree. Kept versions of a person's files stay."""

import os
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.files import remove_tree
from pdks_core.state import STATE_FOLDER
from polydeukes.git_hook_files.installing import folder_of, shown_path
from polydeukes.git_hook_files.places import git_in
from polydeukes.git_hook_files.removal import working_trees
from polydeukes.project.places import Project

_KEPT = "kept"


def remove_state(project: Project, *, with_shared: bool) -> list[str]:
    """Return a line about each folder. `with_shared` adds those that all projects of a repository use."""
    said = []
    for folder in _folders(project, with_shared):
        shown = f"{shown_path(project, str(folder))}/"
        if folder.is_symlink() or _is_tracked(project, folder):
            said.append(f"kept {shown} (a link, or git tracks files in it)")
        elif folder.is_dir():
            kept = _kept_folders(folder)
            _remove_but(folder, kept)
            said += [
                f"kept {shown_path(project, str(each))}/, which may hold your only copy of a file: "
                "`pdks restore` lists them"
                for each in kept
            ] or [f"removed {shown}"]
    return said


def _folders(project: Project, with_shared: bool) -> list[Path]:
    if not project.top:
        return [Path(project.root, STATE_FOLDER)]
    common, tops = Path(project.common_dir), working_trees(project)
    found = [Path(top, folder_of(project), STATE_FOLDER) for top in tops]
    if with_shared:
        # Verify caches at the top, wherever the config is, and in CI beside the ledger.
        found += [Path(top, STATE_FOLDER) for top in tops] + [common / "polydeukes" / "cache"]
        found += [Path(project.shared), *sorted(common.glob(f"worktrees/*/{Path(project.shared).name}"))]
    return list(dict.fromkeys(found))


def _is_tracked(project: Project, folder: Path) -> bool:
    is_in_a_tree = bool(project.top) and folder.name == STATE_FOLDER and folder.is_dir()
    return is_in_a_tree and bool(git_in(str(folder), "ls-files"))


def _kept_folders(folder: Path) -> list[Path]:
    """List those that hold anything. A project in a subfolder has its own, one level down."""
    candidates = [folder / _KEPT, *sorted(folder.glob(f"*/{_KEPT}"))]
    return [it for it in candidates if it.is_dir() and any(it.iterdir())]


def _remove_but(path: Path, kept: list[Path]) -> None:
    if path in kept:
        return
    if any(each.is_relative_to(path) for each in kept):
        for child in path.iterdir():
            _remove_but(child, kept)
    elif path.is_dir() and not path.is_symlink():
        remove_tree(path)
        if os.path.lexists(path):
            raise PdksError(f"Cannot remove {path}.", "Check its owner and its permissions.")
    else:
        path.unlink()
