"""Edit a host's list of MCP servers in TOML, and leave every other character as it was."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import tomlkit
from tomlkit.items import Comment, InlineTable, Table, Whitespace

from pdks_core.errors import PdksError
from pdks_core.text import BOM, without_bom
from polydeukes.setup.adapters.settings import read_text

_TOML_KEY = "mcp_servers"
_FIX = "Fix it. Nothing was changed."
_GAP = "\0"
"""Marks where a table was. TOML allows it nowhere."""


@dataclass(frozen=True)
class TomlServers:
    """The servers in a TOML file."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path)
        try:
            servers = _parsed(text)[_TOML_KEY]
        except (ValueError, RecursionError) as error:
            raise PdksError(f"{path} is not valid TOML: {error}.", _FIX) from None
        if not isinstance(servers, dict):
            raise PdksError(f"In {path}, `{_TOML_KEY}` must be a table.", _FIX)
        return cls(path, text)

    @property
    def servers(self) -> dict[str, Any]:
        return dict(_parsed(self.text)[_TOML_KEY])

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    def with_server(self, name: str, entry: Mapping[str, object]) -> str:
        """Add the server to an inline table if the others are in one, else as a table at the end."""
        document = tomlkit.parse(without_bom(self.text))
        if isinstance(servers := document.get(_TOML_KEY), InlineTable):
            servers[name] = dict(entry)
            text = self._bom + document.as_string()
        else:
            text = _appended(self.text, tomlkit.dumps({_TOML_KEY: {name: dict(entry)}}))
        return self._holding(text, {**self.servers, name: entry})

    def without(self, name: str) -> "TomlServers":
        """Remove a server, with the blank line before its table. Comments after it stay."""
        document = tomlkit.parse(without_bom(self.text))
        for key, servers in document.body:
            if key and key.key == _TOML_KEY and isinstance(servers, Table | InlineTable) and name in servers:
                _remove(servers, name)
        text = self._bom + re.sub(rf"(\r?\n){{0,2}}{_GAP}", "", document.as_string())
        others = {key: entry for key, entry in self.servers.items() if key != name}
        return TomlServers(self.path, self._holding(text, others))

    @property
    def _bom(self) -> str:
        return BOM if self.text.startswith(BOM) else ""

    def _holding(self, text: str, servers: dict[str, Any]) -> str:
        """Return `text`, once a parser agrees that it differs from ours in nothing else."""
        with suppress(ValueError):
            if _parsed(text) == {**_parsed(self.text), _TOML_KEY: servers}:
                return text
        raise PdksError(
            f"The servers in {self.path} are not written as tables that can be edited safely.",
            f"Write each as `[{_TOML_KEY}.NAME]`. Nothing was changed.",
        )


def _appended(text: str, table: str) -> str:
    """Add a table after a blank line. The text keeps its kind of line end, and its lack of a last one."""
    newline = "\r\n" if "\r\n" in text else "\n"
    table = newline.join(table.splitlines())
    if not text:
        return table + newline
    return text + newline + table + newline if text.endswith("\n") else text + 2 * newline + table


def _remove(servers: Table | InlineTable, name: str) -> None:
    """Put `_GAP` in the place of the server's table. Deleting that would take the next table's comments."""
    body = servers.value.body
    for at, (key, item) in enumerate(body):
        if key and key.key == name and isinstance(item, Table) and not key.is_dotted():
            after = _text_after_last_value(item)
            line_end = re.search(r"(\r?\n)?\Z", item.as_string().removesuffix(after))
            body[at] = None, Whitespace(_GAP + (line_end[0] if line_end else "") + after)
    if any(key and key.key == name for key, _ in body):
        del servers[name]


def _text_after_last_value(table: Table) -> str:
    items = [item for _, item in table.value.body]
    if items and isinstance(items[-1], Table):
        return _text_after_last_value(items[-1])
    trivia = list(takewhile(lambda item: isinstance(item, Whitespace | Comment), reversed(items)))
    return "".join(item.as_string() for item in reversed(trivia))


def _parsed(text: str) -> dict[str, Any]:
    return {_TOML_KEY: {}, **tomllib.loads(without_bom(text), parse_float=str)}
