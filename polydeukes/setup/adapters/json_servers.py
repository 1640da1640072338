"""Edit a host's list of MCP servers in JSON, and leave every other character as it was."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pdks_core.errors import PdksError
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.json_text import JsonText
from polydeukes.setup.adapters.settings import EMPTY, read_json

_FIX = "Fix it. Nothing was changed."


@dataclass(frozen=True)
class JsonServers:
    """The servers in a JSON file."""

    text: str
    key: str

    @classmethod
    def read(cls, path: Path, adapter: Adapter, planned: bytes | None = None) -> Self:
        document = JsonText(planned.decode()) if planned else read_json(path, adapter, _FIX)
        key = adapter.server_key
        if not isinstance(document.data, dict) or not isinstance(document.data.get(key, {}), dict):
            raise PdksError(f"In {path}, the top level and `{key}` must be objects.", _FIX)
        if document is EMPTY:
            for name, value in adapter.server_file_settings.items():
                document = document.put((name,), value)
        return cls(document.text, key)

    @property
    def servers(self) -> dict[str, Any]:
        return dict(JsonText(self.text).data.get(self.key, {}))

    @property
    def is_blank(self) -> bool:
        document = JsonText(self.text)
        has_settings = bool(document.data.keys() - {self.key, "$schema"})
        return not (self.servers or has_settings or document.has_comment())

    def with_server(self, name: str, entry: Mapping[str, object]) -> str:
        document = JsonText(self.text)
        if self.key in document.data:
            return document.put((self.key, name), entry).text
        return document.put((self.key,), {name: entry}).text

    def without(self, name: str) -> "JsonServers":
        document = JsonText(self.text)
        # Among other settings the emptied list goes too. A file that is only for servers needs it.
        is_alone = len(self.servers) == 1 < len(document.data) and not document.has_comment((self.key,))
        return JsonServers(document.without((self.key,) if is_alone else (self.key, name)).text, self.key)
