"""Find the projects that an event concerns, and where each keeps what. Running git would take too long."""

from __future__ import annotations

import os
from zlib import crc32

from pdks_core.state import STATE_FOLDER
from polydeukes.config.discovery import has_config


class Project:
    """A folder with a config, and the places of its state."""

    def __init__(self, root: str, config_root: str | None = None) -> None:
        self.root = root
        self.config_root = config_root or root
        """The main working tree, for a linked one that has no config of its own."""
        self.top, self.git_dir, self.common_dir = next(
            filter(None, map(_checkout, upwards(root))), ("", "", "")
        )
        # In git's folder, `git clean` cannot take our copies along with the files.
        outside_git = f"{root}/{STATE_FOLDER}/hooks"
        folder = f"{self.git_dir}/polydeukes-hooks" if self.git_dir else outside_git
        self.state = folder if self.top in ("", root) else os.path.join(folder, name_for(root))
        self.shared = f"{self.common_dir}/polydeukes-hooks" if self.git_dir else outside_git
        """For all projects and working trees of the repository. It outlives a linked one."""
        self.ledger = os.path.join(self.common_dir, "polydeukes", "ledger.jsonl")

    @property
    def has_linked_worktrees(self) -> bool:
        return bool(self.common_dir) and os.access(f"{self.common_dir}/worktrees", os.F_OK)

    def folder(self, *names: str) -> str:
        return self._made(self.state, names)

    def shared_folder(self, *names: str) -> str:
        return self._made(self.shared, names)

    def pinned_policy(self, session: str) -> str:
        return f"{self.shared}/policies/{name_for(session)}.{name_for(self.root)}.json"

    def note_call(self, host: str) -> None:
        with open(os.path.join(self.folder(), f"called-by-{host}"), "wb"):
            pass

    def _made(self, top: str, names: tuple[str, ...]) -> str:
        """Make the folder, which is private since it holds copies of protected files."""
        path = os.path.join(top, *names)
        if not os.path.isdir(path):
            if not self.git_dir:
                from pdks_core.state import make_state_folder

                make_state_folder(self.root)
            for private in (self.shared, top):
                os.makedirs(private, 0o700, exist_ok=True)
            os.makedirs(path, exist_ok=True)
        return path


def last_call(root: str, host: str) -> float | None:
    path = os.path.join(Project(os.path.realpath(root)).state, f"called-by-{host}")
    return os.path.getmtime(path) if os.path.exists(path) else None


def name_for(text: str) -> str:
    """Return a file name for an id that a host chose."""
    is_plain = text.isascii() and text.replace("-", "").replace("_", "").isalnum() and len(text) < 100
    return text if is_plain else f"{crc32(text.encode(errors='backslashreplace')):08x}"


def projects_above(folder: str) -> list[Project]:
    """Return the projects at or above a folder, nearest first.

    Every config above counts, so neither a submodule nor a planted config is a way out.
    """
    found = []
    for place in upwards(os.path.realpath(folder)):
        if has_config(place):
            found.append(Project(place))
        _, git_dir, common_dir = _checkout(place) or ("", "", "")
        if git_dir != common_dir:
            main = os.path.dirname(common_dir)
            return found + ([Project(place, main)] if not has_config(place) and has_config(main) else [])
    return found


def projects_around(folders: list[str]) -> list[Project]:
    """Return the projects above any of these folders, each once."""
    found: dict[str, Project] = {}
    for folder in dict.fromkeys(folders):
        for project in projects_above(folder):
            found.setdefault(project.root, project)
    return list(found.values())


def upwards(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _checkout(folder: str) -> tuple[str, str, str] | None:
    mark = f"{folder}{os.sep}.git"
    if not os.access(mark, os.F_OK):
        return None
    if os.path.isdir(mark):
        return folder, mark, mark
    git_dir = os.path.realpath(os.path.join(folder, read_line(mark).removeprefix("gitdir: ")))
    if not read_line(os.path.join(git_dir, "HEAD")):
        return None
    return (
        folder,
        git_dir,
        os.path.normpath(os.path.join(git_dir, read_line(os.path.join(git_dir, "commondir")))),
    )


def read_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline().strip())
    except OSError:
        return ""
