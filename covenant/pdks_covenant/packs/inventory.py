"""List the files at or below a path that could not be had again."""

from __future__ import annotations

import os
from functools import cached_property
from itertools import islice

from pdks_covenant.packs.backups import copies_before
from pdks_covenant.packs.names import MOST_COUNTED, is_within
from pdks_covenant.packs.scene import OUTSIDE, SCRATCH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from pdks_covenant.git.position import Checkout
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.shell.findings import Command

_MARKS_OF_A_CACHE = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")


class Inventory:
    """Tells what a command would destroy, given what the line has done before it."""

    def __init__(self, scene: Scene, command: Command | None, *, trusts_git: bool = True) -> None:
        self._scene = scene
        self._command = command
        self._trusts_git = trusts_git
        self._safe: dict[str, set[str]] = {}
        self._tracked: dict[str, set[str]] = {}
        self._disposable: dict[str, bool] = {}

    def lost(self, paths: Iterable[str]) -> list[str]:
        """Return the files that git does not hold, no build makes, and the agent did not make."""
        files = (
            file
            for path in paths
            for root in (path, *(it for it in self._only_copies if is_within(it, path)))
            if os.path.lexists(root) and not self.is_disposable(root)
            for file in self._unsaved(root, self._scene.checkout_around(root))
        )
        return self.uncopied(files, self._not_the_agents)

    def uncopied(self, files: Iterable[str], select: Callable[[list[str]], list[str]] = list) -> list[str]:
        """Return enough of the selected files that the line has not copied. The others' copies are noted."""
        lost, rest = dict[str, None](), iter(files)
        while len(lost) < MOST_COUNTED and (batch := list(islice(rest, MOST_COUNTED))):
            batch = select(batch)
            for source, copy in self._copies.items():
                self.note_backup(copy, [file for file in batch if is_within(file, source)])
                batch = [file for file in batch if not is_within(file, source)]
            lost |= dict.fromkeys(batch)
        return list(lost)

    def note_backup(self, backup: str, files: list[str]) -> None:
        if backup and files and self._scene.place_of(backup) != SCRATCH:
            self._scene.around.note_backup(backup, files)

    def holds_only_copy(self, path: str) -> bool:
        return any(is_within(path, it) for it in self._only_copies)

    def is_disposable(self, path: str) -> bool:
        """Return whether the path, or a folder around it, is a cache or what a build or a tool leaves."""
        if path not in self._disposable:
            scene, parent = self._scene, os.path.dirname(path)
            ends = (parent, scene.home, *scene.project_folders, *scene.temporary_folders, *self._only_copies)
            self._disposable[path] = path not in ends and (
                self.is_disposable(parent) or self._is_listed(path) or self._is_spare(path)
            )
        return self._disposable[path]

    @cached_property
    def _only_copies(self) -> dict[str, list[str]]:
        return self._scene.around.only_copies()

    @cached_property
    def _copies(self) -> dict[str, str]:
        return copies_before(self._scene, self._command) if self._command else {}

    def _not_the_agents(self, files: list[str]) -> list[str]:
        others = set(self._scene.not_made_by_agent(files))
        return [file for file in files if file in others or self.holds_only_copy(file)]

    def _is_spare(self, path: str) -> bool:
        """Return whether it is named as a backup of a tracked file, of an equal one, or of what may go."""
        if not self._scene.names("backups").has(path, is_folder=not os.path.isfile(path)):
            return False
        original, top = os.path.splitext(path)[0], self._scene.checkout_around(os.path.dirname(path)).top
        tracked = self._tracked_in(top) if top else set()
        if path in tracked or original == path:
            return False
        if os.path.isdir(path):
            return self._is_listed(original)
        return os.path.isfile(original) and (original in tracked or has_same_content(path, original))

    def _is_listed(self, path: str) -> bool:
        scene, is_folder = self._scene, not os.path.isfile(path)
        caches = scene.names("caches")
        is_cache = caches.has(path, is_folder=is_folder) or (
            is_folder and any(os.path.exists(os.path.join(path, mark)) for mark in _MARKS_OF_A_CACHE)
        )
        if not (is_cache or scene.names("outputs").has(path, is_folder=is_folder)):
            is_likely = scene.names("ignored_outputs").has(path, is_folder=is_folder)
            if not (is_likely and scene.is_ignored(path)):
                return False
        if any(is_within(folder, path) for folder in scene.project_folders):
            return False
        if top := scene.checkout_around(os.path.dirname(path)).top:
            return path not in self._tracked_in(top) and (top != scene.home or is_cache)
        if scene.place_of(path) != OUTSIDE or caches.has_by_full_path(path):
            return True
        return (is_cache or scene.names("outputs").has(path)) and not is_of_the_system(scene, path)

    def _tracked_in(self, top: str) -> set[str]:
        """Return the tracked files and their folders."""
        if top not in self._tracked:
            found = self._tracked[top] = set()
            for name in self._scene.git(top, "ls-files", "-z"):
                # A placeholder only keeps an output's folder in git.
                path = top if name.endswith(("keep", "/.gitignore")) else f"{top}/{name}"
                while path != top and path not in found:
                    found.add(path)
                    path = path.rpartition("/")[0]
        return self._tracked[top]

    def _safe_in(self, checkout: Checkout) -> set[str]:
        """Return the files whose content git has, or will have by then."""
        top = checkout.top
        if top not in self._safe and top and self._trusts_git:
            now, then = self._scene.state_of(checkout, None), self._scene.state_of(checkout, self._command)
            names = {*self._scene.git(top, "ls-files", "-z"), *now.changes.untracked}
            at_risk = (then.changes.unstaged | then.changes.untracked | then.changes.conflicted) - then.copied
            self._safe[top] = {f"{top}/{name}" for name in names - at_risk}
        return self._safe.get(top, set())

    def _unsaved(self, path: str, checkout: Checkout) -> Iterator[str]:
        if os.path.islink(path):
            return
        if os.path.basename(path) == ".git":
            yield from [path] if os.path.isdir(path) and self._has_own_history(checkout) else []
        elif os.path.isdir(path):
            names = _names_in(path)
            inner = self._scene.around.checkout_at(path) if ".git" in names else checkout
            for child in (os.path.join(path, name) for name in names):
                is_safe = child in self._safe_in(inner) and not os.path.isdir(child)
                if not (is_safe or self.is_disposable(child)):
                    yield from self._unsaved(child, inner)
        elif path not in self._safe_in(checkout):
            yield path

    def _has_own_history(self, checkout: Checkout) -> bool:
        question = ("rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags")
        return not self._trusts_git or bool(checkout.top and self._scene.git(checkout.top, *question))


def has_same_content(path: str, other: str) -> bool:
    import filecmp

    return os.path.isfile(path) and os.path.isfile(other) and filecmp.cmp(path, other, shallow=False)


def is_of_the_system(scene: Scene, path: str) -> bool:
    """Return whether it lies in a system folder. Another user's home is one, down to its own entries."""
    if is_within(path, scene.home) or (path.startswith(("/home/", "/Users/")) and path.count("/") > 3):
        return False
    return any(is_within(path, folder) for folder in scene.lists.get("system_folders", ()))


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return ["*"]
