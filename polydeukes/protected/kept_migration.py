"""Take in the files that release 0.1 moved aside, which lie undescribed in each working tree's folder."""

import os
import shutil
from pathlib import Path

from polydeukes.project.places import Project, read_line
from polydeukes.protected.encryption import secret_ones
from polydeukes.protected.kept import Batch, store

_OLD_NAME = "????-??-??T??????.???Z-*[0-9]"


def migrate_kept(project: Project) -> None:
    """Move them to where `git worktree remove` leaves them, and encrypt the secret ones."""
    for state, owner in _state_folders(project).items():
        for old in Path(state, "kept").glob(_OLD_NAME):
            _migrate(old, owner, project)
        if state != project.shared:
            # That release also copied secret files in clear, for each working tree.
            shutil.rmtree(Path(state, "copies"), ignore_errors=True)


def _state_folders(project: Project) -> dict[str, tuple[str, str]]:
    """Return each with the top of its working tree and its project's root."""
    found = {}
    if project.common_dir:
        main = project.top if project.git_dir == project.common_dir else os.path.dirname(project.common_dir)
        found[project.shared] = main, main
        for git_dir in Path(project.common_dir).glob("worktrees/*"):
            top = os.path.dirname(os.path.realpath(git_dir / read_line(str(git_dir / "gitdir"))))
            found[str(git_dir / "polydeukes-hooks")] = top, top
    return found | {project.state: (project.top or project.root, project.root)}


def _migrate(old: Path, owner: tuple[str, str], project: Project) -> None:
    top, root = owner
    moment, _, process = old.name.partition("Z-")
    batch = Batch(Path(project.shared_folder("kept"), f"{moment}000Z-{process}"), top, [])
    files = {
        os.path.join(root, path.relative_to(old)): path
        for path in old.rglob("*")
        if path.is_symlink() or path.is_file()
    }
    secret = secret_ones(Project(root), list(files))
    for place, source in files.items():
        batch.versions.append(store(batch, os.path.relpath(place, top), source, is_secret=place in secret))
    batch.save()
    shutil.rmtree(old)
