"""Clear away what earlier sessions left."""

import os
import time

from pdks_core.state import FolderLock
from polydeukes.project.places import Project
from polydeukes.protected.watch import remove_unused_copies

_DAY = 86_400


def clear_old_files(project: Project) -> None:
    if project.state != project.shared or project.has_linked_worktrees or _has_kept(project):
        from polydeukes.protected.kept_migration import migrate_kept

        migrate_kept(project)
    _clear(project.folder("sessions"), 90 * _DAY)
    _clear(project.shared_folder("open"), _DAY)
    _clear(project.shared_folder("policies"), 7 * _DAY)
    with FolderLock(project.shared_folder("watches")):
        _clear(project.shared_folder("watches"), 7 * _DAY)
        remove_unused_copies(project)


def _has_kept(project: Project) -> bool:
    return os.path.isdir(os.path.join(project.shared, "kept"))


def _clear(folder: str, seconds: float) -> None:
    for file in os.scandir(folder):
        if file.stat().st_mtime < time.time() - seconds:
            os.unlink(file)
