"""A host's list of MCP servers, in JSON or TOML. An edit leaves every other character as it was."""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pdks_core.errors import PdksError
from polydeukes.json_text import JsonText
from polydeukes.setup.adapters.settings import read_json, read_text

_JSON_KEY, _TOML_KEY = "mcpServers", "mcp_servers"
_MEND = "Mend it. Nothing was changed."
_MARK = "\ufeff"


@dataclass(frozen=True)
class JsonServers:
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        document = read_json(path, _MEND)
        if not isinstance(document.data, dict) or not isinstance(document.data.get(_JSON_KEY, {}), dict):
            raise PdksError(f"In {path}, the top level and `{_JSON_KEY}` must be objects.", _MEND)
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


@dataclass(frozen=True)
class TomlServers:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path)
        try:
            servers = _parsed(text)[_TOML_KEY]
        except (ValueError, RecursionError) as error:
            raise PdksError(f"{path} is not valid TOML: {error}.", _MEND) from None
        if not isinstance(servers, dict):
            raise PdksError(f"In {path}, `{_TOML_KEY}` must be a table.", _MEND)
        return cls(path, text)

    @property
    def servers(self) -> dict[str, Any]:
        return dict(_parsed(self.text)[_TOML_KEY])

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    def with_server(self, name: str, entry: Mapping[str, object]) -> str:
        newline = "\r\n" if "\r\n" in self.text else "\n"
        # Text, numbers and lists of them read the same in JSON and TOML.
        rows = [f"[{_TOML_KEY}.{name}]", *(f"{key} = {json.dumps(value)}" for key, value in entry.items())]
        table = newline.join(rows)
        if not self.text:
            added = table + newline
        else:
            added = newline + table + newline if self.text.endswith("\n") else 2 * newline + table
        return self._holding(self.text + added, {**self.servers, name: entry})

    def without(self, name: str) -> "TomlServers":
        """Its table and those under it, with the blank line before each. Comments after them stay."""
        header = rf"""[ \t]*\[ *{_TOML_KEY} *\. *["']?{re.escape(name)}["']? *[.\]][^\r\n]*"""
        row = r"(?:\r?\n[ \t]*(?:#[^\r\n]*)?)*\r?\n[ \t]*[^\s\[#][^\r\n]*"
        text = re.sub(rf"(?:(?:\r?\n){{1,2}}|\A|(?<={_MARK})){header}(?:{row})*", "", self.text)
        others = {key: entry for key, entry in self.servers.items() if key != name}
        return TomlServers(self.path, self._holding(text, others))

    def _holding(self, text: str, servers: dict[str, Any]) -> str:
        """`text`, once a parser agrees that it differs from ours in nothing else."""
        with suppress(ValueError):
            if _parsed(text) == {**_parsed(self.text), _TOML_KEY: servers}:
                return text
        raise PdksError(
            f"The servers in {self.path} are not written as tables that can be edited safely.",
            f"Write each as `[{_TOML_KEY}.NAME]`. Nothing was changed.",
        )


def _parsed(text: str) -> dict[str, Any]:
    return {_TOML_KEY: {}, **tomllib.loads(text.removeprefix(_MARK), parse_float=str)}
