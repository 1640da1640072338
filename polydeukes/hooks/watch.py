"""Before a call whose writes cannot all be known: note the protected files, and keep a copy of each."""

from __future__ import annotations

import os
import stat
from zlib import crc32

from pdks_core.state import load_json, save_json
from pdks_covenant.calls import SESSION
from pdks_covenant.policy import COMPILED
from polydeukes.hooks.git_marks import git_marks
from polydeukes.hooks.places import name_for
from polydeukes.hooks.survey import MOST_FILES, places_of, survey, version_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pdks_covenant.policy import Policy
    from polydeukes.hooks.places import Project
    from polydeukes.hosts.event import Event

LARGEST_COPY = 20_000_000
_MOST_COPIED_AT_ONCE = 200_000_000


class Watch:
    def __init__(self, project: Project, event: Event) -> None:
        self._project = project
        call = event.call_id or str(crc32(ascii(event.args).encode()))
        self._path = os.path.join(project.state, "open", f"{name_for(event.session)}.{name_for(call)}.json")
        self.copies = os.path.join(project.state, "copies")
        self.ledger = os.path.join(project.common_dir, "polydeukes", "ledger.jsonl")
        self.compiled = os.path.join(project.config_root, COMPILED)

    @property
    def has_begun(self) -> bool:
        return os.path.isfile(self._path)

    def begin(self, policy: Policy, now_ms: float) -> str | None:
        """Returns a warning if some files go unwatched."""
        entries = [
            each for each in policy.protected if SESSION in each["surfaces"] and not each.get("unwatched")
        ]
        files, warning = survey(self._project.root, entries), None
        if files is None:
            entries = [each for each in entries if each.get("unlisted") or each.get("is_config")]
            files = survey(self._project.root, entries) or {}
            warning = f"Over {MOST_FILES:,} files are protected, so they are not compared after a command."
        self._copy(files)
        self._project.folder("open")
        noted = {
            "at": now_ms,
            "entries": entries,
            "files": files,
            "places": places_of(self._project.root, entries, files),
            "git": git_marks(self._project),
        }
        own = {"ledger": version_at(self.ledger), "compiled": version_at(self.compiled)}
        save_json(self._path, {**noted, **own, "witness": policy.witness, "log_path": policy.log_path})
        return warning

    def end(self) -> dict[str, Any]:
        """What was noted, once. Empty if nothing was."""
        noted = load_json(self._path)
        if noted:
            noted["began_ns"] = os.stat(self._path).st_mtime_ns
            os.unlink(self._path)
        return noted

    def _copy(self, files: dict[str, list[Any]]) -> None:
        kept, room = set(os.listdir(self._project.folder("copies"))), _MOST_COPIED_AT_ONCE
        for path, (_, mode, version) in files.items():
            if stat.S_ISREG(mode) and version not in kept and os.access(path, os.R_OK):
                size = int(version.partition("-")[0])
                if size <= min(room, LARGEST_COPY):
                    room -= size
                    _copy_file(path, os.path.join(self.copies, version))


def version_at(path: str) -> str | None:
    return version_of(os.stat(path)) if os.access(path, os.F_OK) else None


def _copy_file(path: str, copy: str) -> None:
    partial = f"{copy}.{os.getpid()}"
    try:
        with open(path, "rb") as source, open(partial, "wb") as target:
            target.write(source.read())
    except FileNotFoundError:
        return
    os.replace(partial, copy)
