"""Edit a host's list of MCP servers in JSON, and leave every other character as it was."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pdks_core.errors import PdksError
from polydeukes.json_text import JsonText
from polydeukes.setup.adapters.settings import read_json

_JSON_KEY = "mcpServers"
_FIX = "Fix it. Nothing was changed."


@dataclass(frozen=True)
class JsonServers:
    """The servers in a JSON file."""

    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        document = read_json(path, _FIX)
        if not isinstance(document.data, dict) or not isinstance(document.data.get(_JSON_KEY, {}), dict):
            raise PdksError(f"In {path}, the top level and `{_JSON_KEY}` must be objects.", _FIX)
        return cls(document.text)

    @property
    def servers(self) -> dict[str, Any]:
        return dict(JsonText(self.text).data.get(_JSON_KEY, {}))

    @property
    def is_blank(self) -> bool:
        return bool(JsonText(self.text).data == {_JSON_KEY: {}})

    def with_server(self, name: str, entry: Mapping[str, object]) -> str:
        document = JsonText(self.text)
        if _JSON_KEY in document.data:
            return document.put((_JSON_KEY, name), entry).text
        return document.put((_JSON_KEY,), {name: entry}).text

    def without(self, name: str) -> "JsonServers":
        return JsonServers(JsonText(self.text).without((_JSON_KEY, name)).text)
