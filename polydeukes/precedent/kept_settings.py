"""Keep the settings that a search needs, so that an unchanged config loads neither yaml nor pydantic."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polydeukes
from pdks_memory.index.schema import FORMAT
from pdks_memory.remembered import remembered
from polydeukes.config.discovery import NAMES

if TYPE_CHECKING:
    from pdks_memory.settings import MemorySettings


class KeptSettings:
    """A project's memory settings. Only `whole` is sure to load the config."""

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        kept = remembered(str(self._root), "memory-settings", [polydeukes.__version__, FORMAT], self._load)
        self.include: list[str] | None = kept["include"]
        self.exclude: list[str] = kept["exclude"]
        self.weights: dict[str, float] = kept["weights"]
        self.ranking: str = kept["ranking"]
        self.rules: str = kept["rules"]

    @cached_property
    def whole(self) -> "MemorySettings":
        from pdks_memory.settings import MemorySettings
        from polydeukes.config.loading import load_project

        config = load_project(self._root)
        return (config and config.memory) or MemorySettings()

    def _load(self) -> tuple[dict[str, Any], list[str]]:
        data = self.whole.model_dump() | {"rules": self.whole.rules}
        return data, [str(self._root / name) for name in NAMES]
