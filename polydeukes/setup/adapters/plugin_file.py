"""Write and remove the plugin that holds our hooks, for a host that loads code."""

from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.text import without_bom
from polydeukes.hosts.base_adapter import PluginAdapter
from polydeukes.hosts.without_pdks import source_in
from polydeukes.setup.adapters.settings import read_text


def read_plugin(root: Path, adapter: PluginAdapter) -> str:
    """Return the plugin's text as we would have saved it; empty if there is none."""
    text = without_bom(read_text(root / adapter.file)).replace("\r\n", "\n").strip()
    if text and not adapter.is_our_command(text):
        raise PdksError(f"{adapter.file} does not run `pdks hook {adapter.name}`.", "Rename or remove it.")
    return text and f"{text}\n"


def is_as_we_write_it(text: str, adapter: PluginAdapter) -> bool:
    return text == adapter.plugin(source_in(text))
