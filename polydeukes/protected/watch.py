"""Track which protected files have changed in a session since the person last spoke."""

from __future__ import annotations

import os
import time
from functools import cached_property

from pdks_core.state import FolderLock, load_json, save_json
from pdks_covenant.calls import SESSION
from polydeukes.project.file_states import changed_ns, places_of, scan
from polydeukes.project.places import Project, name_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from pdks_covenant.policy import Policy
    from pdks_covenant.policy_types import ProtectedEntry
    from polydeukes.project.file_states import FileState, FileStates
    from polydeukes.protected.copies import Copies


class Watch:
    """A session's watch of one project. What it holds stays out of the agent's commits.

    Its state has `files`, the last scan; `held`, what each changed path was when the turn began; and
    `unseen`, the paths that were written in the turn before the watch began.
    """

    def __init__(self, project: Project, session: str) -> None:
        self._project = project
        self.session = session
        self._path = f"{project.shared}/watches/{name_for(session)}.{name_for(project.root)}.json"

    @cached_property
    def state(self) -> dict[str, Any]:
        """Load the state, which is empty until the watch has begun."""
        return load_json(self._path)

    @cached_property
    def copies(self) -> Copies:
        from polydeukes.protected.copies import Copies

        return Copies(self._project)

    @property
    def is_partial(self) -> bool:
        return bool(self.state["entries"] != self.state["asked"])

    def has_changes(self) -> bool:
        return bool(self.state) and self._scan() != self.state["files"]

    def cover(self, policy: Policy) -> None:
        """Watch what the policy protects, from now on if it has not begun."""
        entries = _watched_entries(policy)
        if self.state.get("asked") == entries:
            return
        with self._lock():
            if self.state:
                self._begin(entries, self.state)
            else:
                self._begin_in_mid_turn(entries)

    def begin_turn(self, policy: Policy) -> None:
        """Take the files as they are now for what the person means them to be."""
        with self._lock():
            self._begin(_watched_entries(policy), _new_turn())

    def held_now(self) -> set[str]:
        """Return the paths that an update would leave held, and change nothing."""
        files, now = self.state["files"], self._scan() or self.state["files"]
        first = {path: files.get(path) for path in _rewritten(files, now)} | self.state["held"]
        changed = (path for path, seen in first.items() if not self.copies.is_same(path, seen, now.get(path)))
        return {*changed, *self.state["unseen"]}

    def update(self, is_accepted: Callable[[str, str, FileState | None], bool]) -> dict[str, str] | None:
        """Hold each changed path that is not accepted, and keep its earlier content.

        `is_accepted` gets the path, its entry and what it was. Returns the entry of each other changed path;
        None if there are now too many to compare.
        """
        from polydeukes.protected.kept import keep_earlier

        with self._lock():
            state = self.state = load_json(self._path)
            files, held, now = state["files"], dict(state["held"]), self._scan()
            if now is None:
                self._begin(state["asked"], state)
                return None
            rewritten, changed = _rewritten(files, now), {}
            for path in (it for it in rewritten if not self.copies.is_same(it, files.get(it), now.get(it))):
                entry = (files.get(path) or now[path])[0]
                if is_accepted(path, entry, files.get(path)):
                    held.pop(path, None)
                    continue
                changed[path] = entry
                if self.copies.is_same(path, held.setdefault(path, files.get(path)), now.get(path)):
                    del held[path]
            keep_earlier(
                self._project, {it: files.get(it) for it in changed}, set(state["held"]), self.copies
            )
            self._save({**state, "files": now, "held": held})
        return changed

    def accept(self, paths: list[str]) -> None:
        """Take these paths as they are now for what the person means them to be."""
        with self._lock():
            state = self.state = load_json(self._path)
            now = self._scan() or state["files"]
            files = {path: seen for path, seen in state["files"].items() if path not in paths}
            files |= {path: now[path] for path in paths if path in now}
            held = {path: seen for path, seen in state["held"].items() if path not in paths}
            unseen = [path for path in state["unseen"] if path not in paths]
            self._save({**state, "files": files, "held": held, "unseen": unseen})

    def end(self) -> None:
        for path in filter(os.path.exists, (self._path, self._project.pinned_policy(self.session))):
            os.unlink(path)

    def _scan(self) -> FileStates | None:
        return scan(self._project.root, self.state["entries"], self.state["places"])

    def _lock(self) -> FolderLock:
        return FolderLock(self._project.shared_folder("watches"))

    def _begin_in_mid_turn(self, entries: list[ProtectedEntry]) -> None:
        """Begin without a message of the person's.

        Nothing here is known to be the person's: neither what others hold, nor what this turn wrote.
        """
        others = (watch.state["held"] for watch in watches_of(self._project))
        turn = {**_new_turn(), "held": {path: held[path] for held in others for path in held}}
        own = _states(self._project, f"{name_for(self.session)}.")
        began_ns = min((state["since_ns"] for state in own), default=turn["since_ns"])
        self._begin(entries, {**turn, "since_ns": began_ns})
        files = self.state["files"]
        if unseen := [path for path in files if changed_ns(files[path]) > began_ns]:
            self._save({**self.state, "unseen": unseen})

    def _begin(self, asked: list[ProtectedEntry], turn: dict[str, Any]) -> None:
        root, entries = self._project.root, asked
        files = scan(root, entries)
        if files is None:
            entries = [each for each in asked if each.get("unlisted") or each.get("is_config")]
            files = scan(root, entries) or {}
        found = {
            "asked": asked,
            "entries": entries,
            "places": places_of(root, entries, files),
            "files": files,
        }
        self._save({**turn, **found, "root": root, "config_root": self._project.config_root})

    def _save(self, state: dict[str, Any]) -> None:
        before, self.state = _versions(self.state), {**state, "session": self.session}
        self.copies.add(state["files"])
        save_json(self._path, self.state)
        if not before <= _versions(state):
            remove_unused_copies(self._project)


def watches_of(project: Project) -> list[Watch]:
    """Return the watch of each session in this project."""
    return [Watch(project, it["session"]) for it in _states(project) if it["root"] == project.root]


def watched_elsewhere(project: Project, session: str) -> list[Project]:
    """Return the other projects of the repository that the session watches."""
    own = _states(project, f"{name_for(session)}.")
    others = (it for it in own if it["root"] != project.root and os.path.isdir(it["root"]))
    return [Project(state["root"], state["config_root"]) for state in others]


def remove_unused_copies(project: Project) -> None:
    from polydeukes.protected.copies import Copies

    Copies(project).remove_all_but(set().union(*map(_versions, _states(project))))


def _states(project: Project, prefix: str = "") -> Iterator[dict[str, Any]]:
    files = os.scandir(project.shared_folder("watches"))
    paths = [file.path for file in files if file.name.startswith(prefix) and file.name.endswith(".json")]
    return filter(None, map(load_json, paths))


def _new_turn() -> dict[str, Any]:
    return {"since_ns": time.time_ns(), "held": {}, "unseen": []}


def _versions(state: dict[str, Any]) -> set[str]:
    return {seen[2] for part in ("files", "held") for seen in state.get(part, {}).values() if seen}


def _rewritten(before: FileStates, after: FileStates) -> list[str]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))


def _watched_entries(policy: Policy) -> list[ProtectedEntry]:
    return [each for each in policy.protected if SESSION in each["surfaces"] and not each.get("unwatched")]
