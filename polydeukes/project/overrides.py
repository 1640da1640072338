"""Keep what a session was refused, which a bare witness token then means, and what a person has allowed."""

from __future__ import annotations

import os
from functools import cached_property

from pdks_core.state import FolderLock, load_json, save_json
from polydeukes.project.places import name_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from pdks_covenant.witness import Target
    from polydeukes.project.places import Project

_MOST_KEPT = 200


class Overrides:
    """One session's record of blocks and overrides."""

    def __init__(self, project: Project, session: str) -> None:
        self._project = project
        self._path = os.path.join(project.shared, "sessions", f"{name_for(session)}.overrides.json")

    def blocked_before(self, tokens: list[float], turn: int) -> set[Target]:
        """Return what was blocked last in the turn that the last of these bare tokens answers.

        The order is told by which tokens a block had seen, and not by two programs' clocks.
        """
        sent = tokens[-1]
        blocks = [it for it in self._data.get("blocks", ()) if it["tokens"].count(sent) < tokens.count(sent)]
        blocks = [block for block in blocks if block["turn"] >= turn]
        # A refused stop does not hide the call that was blocked in its turn.
        calls = [it for it in blocks if not it["is_stop"]]
        last = next(reversed(calls or blocks), None)
        return set(map(tuple, last["targets"])) if last and last["root"] == self._project.root else set()

    def allowed(self) -> set[Target]:
        rows = self._data.get("allowed", ())
        return {(rule, path) for root, rule, path in rows if root == self._project.root}

    def note_block(self, targets: set[Target], tokens: list[float], turn: int, *, is_stop: bool) -> None:
        block = {"root": self._project.root, "targets": sorted(targets), "is_stop": is_stop}
        self._change("blocks", lambda blocks: [*blocks, {**block, "tokens": tokens, "turn": turn}])

    def note_allowed(self, targets: set[Target]) -> None:
        new = [[self._project.root, *target] for target in sorted(targets)]
        self._change("allowed", lambda rows: [row for row in rows if row not in new] + new)

    @cached_property
    def _data(self) -> dict[str, Any]:
        return load_json(self._path)

    def _change(self, part: str, change: Callable[[list[Any]], list[Any]]) -> None:
        with FolderLock(self._project.shared_folder("sessions")):
            data = load_json(self._path)
            self._data = {**data, part: change(data.get(part, []))[-_MOST_KEPT:]}
            save_json(self._path, self._data)
