"""Store what gates remember of the working tree and of one session. Losing it only makes them ask again."""

from __future__ import annotations

import os
from functools import cached_property

from pdks_core.state import FolderLock, load_json, save_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Data = dict[str, Any]

_FORMAT = 1
_MOST_KEPT = 2000


class Records:
    """The gates' stored records. Each part is a mapping that forgets its oldest keys."""

    def __init__(self, folder: Callable[..., str], session: str) -> None:
        self._folder = folder
        self._session = session

    @cached_property
    def shared(self) -> Data:
        return self._load(is_shared=True)

    @cached_property
    def session(self) -> Data:
        return self._load(is_shared=False)

    def put(self, part: str, key: str, value: Any, *, is_shared: bool = False) -> bool:
        """Store one value, and return whether it could be saved."""
        return self.change(part, lambda old: {**_without(old, key), key: value}, is_shared=is_shared)

    def change(self, part: str, change: Callable[[Data], Data], *, is_shared: bool = False) -> bool:
        try:
            path = self._path(is_shared)
            with FolderLock(os.path.dirname(path)):
                data = self._load(is_shared=is_shared)
                data[part] = dict(list(change(data.get(part, {})).items())[-_MOST_KEPT:])
                save_json(path, {**data, "format": _FORMAT})
        except OSError:
            return False
        self.__dict__["shared" if is_shared else "session"] = data
        return True

    def others_are_running(self, agent_id: str) -> bool:
        return bool(_without(self.session.get("running", {}), agent_id))

    def _path(self, is_shared: bool) -> str:
        return (
            f"{self._folder()}/gates.json"
            if is_shared
            else f"{self._folder('sessions')}/{self._session}.gates.json"
        )

    def _load(self, *, is_shared: bool) -> Data:
        try:
            data = load_json(self._path(is_shared))
        except OSError:
            return {}
        return data if data.get("format") == _FORMAT else {}


def _without(mapping: Data, key: str) -> Data:
    return {name: value for name, value in mapping.items() if name != key}
