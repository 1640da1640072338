"""Which config judges a change: base's, or the file that the user names."""

from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from polydeukes.config.schema import Config, validate
from polydeukes.config.yaml12 import parse_yaml
from polydeukes.user_files import read_user_file

NAMES = ("polydeukes.config.yaml", "polydeukes.config.yml", "polydeukes.config.json")
_LARGEST = 1_000_000


def load_file(path: Path) -> Config:
    return _parse(read_user_file(path, "config", _LARGEST), str(path))


def load_from_base(base: Tree) -> Config:
    present = [name for name in NAMES if name in base]
    if not present:
        return Config()
    if len(present) > 1:
        raise PdksError(f"Base has both {present[0]} and {present[1]}.", "Keep one, or choose with --config.")
    name = present[0]
    text = base.text(name) if base.entries[name].size <= _LARGEST else None
    if text is None:
        raise PdksError(
            f"{name} on base is a link, not text, or over 1 MB.", "Name the real file with --config."
        )
    try:
        return _parse(text, name)
    except PdksError as error:
        raise PdksError(
            f"{error}\nThis is the config as base has it. To use a mended one, pass --config."
        ) from None


def note_on_edited_config(snapshot: Snapshot) -> str | None:
    name = next((name for name in NAMES if snapshot.change_at(name)), None)
    return (
        name
        and f"The change's own {name} was not used, as rules come from base. Try it with --config {name}."
    )


def _parse(text: str, name: str) -> Config:
    return validate(parse_yaml(text, name), name)
