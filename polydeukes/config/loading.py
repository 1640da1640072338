"""Read and validate a config: the project's, base's, or the file that the user names."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pdks_core.errors import PdksError
from pdks_core.sections import Problem
from pdks_core.text import decode
from pdks_core.yaml12 import Document
from pdks_covenant.declarations.compiling import compile_policy
from pdks_covenant.declarations.settings import LISTS
from pdks_covenant.declarations.soundness import problems
from pdks_covenant.gates.config.soundness import gate_problems
from pdks_covenant.packs.compiling import add_packs
from pdks_covenant.packs.format import Pack
from pdks_covenant.policy import Policy
from polydeukes.config.discovery import LARGEST, NAMES, InvalidConfigError, find_name, require_name
from polydeukes.config.packs import read_packs
from polydeukes.config.problems import ConfigSource, invalid, shaped, validated
from polydeukes.config.schema import Config, Layer
from polydeukes.user_files import read_user_file

if TYPE_CHECKING:
    from pdks_core.git.objects import Tree
    from pdks_core.snapshot import Snapshot


@dataclass(frozen=True)
class Loaded:
    """A valid config, with its source and its compiled policy."""

    config: Config
    source: ConfigSource
    layer: ConfigSource | None = None
    packs: dict[str, Pack] = field(default_factory=dict)
    """By the name or path under which the config lists them."""

    @cached_property
    def policy(self) -> Policy:
        name = self.source.name
        policy = compile_policy(
            self.config, name if name in NAMES else None, [it for it in NAMES if it != name]
        )
        policy = add_packs(policy, self.packs, self.config.guardrails)
        memory = self.config.memory
        policy.data["tells_lessons"] = memory is None or memory.tell_on_first_edit
        return policy

    def describe(self, problem: Problem) -> str:
        (key, *below), message = problem
        own = len(self.source.document.data.get(key, ())) if key in LISTS else None
        if self.layer and own is not None and isinstance(below[0], int) and below[0] >= own:
            return self.layer.describe(((key, below[0] - own, *below[1:]), message))
        return self.source.describe(problem)


def load(root: str, layer: str | None = None, *, text: str | None = None) -> Loaded:
    """Load the config in `root`; with `text`, as it would be if it held that."""
    name = require_name(root)
    try:
        text = read_user_file(Path(root, name), "config", LARGEST) if text is None else text
    except PdksError as error:
        raise InvalidConfigError(str(error)) from None
    return parse(text, name, _layer(root, layer), root)


def load_unchecked(root: str) -> Config:
    """Load a config that has the right shape, though it may have other problems."""
    name = require_name(root)
    return validated(Config, read_user_file(Path(root, name), "config", LARGEST), name)[0]


def load_project(root: Path) -> Config | None:
    return load(str(root)).config if find_name(str(root)) else None


def load_file(path: Path, layer: str | None = None) -> Loaded:
    name = path.name if path.name in NAMES else os.fspath(path)
    return parse(read_user_file(path, "config", LARGEST), name, _layer(".", layer), str(path.parent))


def load_from_base(base: "Tree") -> Loaded | None:
    present = [name for name in NAMES if name in base]
    if not present:
        return None
    if len(present) > 1:
        raise PdksError(f"Base has both {present[0]} and {present[1]}.", "Keep one, or choose with --config.")
    name = present[0]
    text = base.text(name) if base.size(name) <= LARGEST else None
    if text is None:
        raise PdksError(
            f"{name} on base is a link, not text, or over 1 MB.", "Name the real file with --config."
        )
    try:
        return parse(text, name)
    except PdksError as error:
        raise PdksError(
            f"{error}\nThis is the config as base has it. To use a fixed one, pass --config."
        ) from None


def load_if_valid(data: bytes, name: str) -> Loaded | None:
    decoded = decode(data) if len(data) <= LARGEST else None
    try:
        return parse(decoded.text, name) if decoded else None
    except PdksError:
        return None


def note_on_edited_config(snapshot: "Snapshot") -> str | None:
    name = next((name for name in NAMES if snapshot.change_at(name)), None)
    return (
        name
        and f"The change's own {name} was not used, as rules come from base. Try it with --config {name}."
    )


def parse(text: str, name: str, layer: tuple[str, str] | None = None, root: str | None = None) -> Loaded:
    """Read a config's text. Its own packs are read only if `root` says where they are."""
    loaded = Loaded(*validated(Config, text, name))
    if layer:
        extra, source = validated(Layer, *layer)
        lists = {
            key: getattr(loaded.config, key) + entries for key, entries in extra if isinstance(entries, list)
        }
        loaded = Loaded(loaded.config.model_copy(update=lists), loaded.source, source)
    return replace(_sound(loaded), packs=read_packs(loaded.config.guardrails, loaded.source, root))


def check_document(document: Document, name: str) -> None:
    """Check sections that were converted from another file, whose lines the problems then name."""
    source = ConfigSource(name, document)
    _sound(Loaded(shaped(Config, source), source))


def _sound(loaded: Loaded) -> Loaded:
    config = loaded.config
    faults = [*problems(config), *gate_problems(config, {entry.id for _, _, entry in config.entries})]
    faults += config.habits.problems()
    if faults:
        raise invalid(loaded.source.name, map(loaded.describe, faults))
    return loaded


def _layer(root: str, path: str | None) -> tuple[str, str] | None:
    return (read_user_file(Path(root, path), "config layer", LARGEST), path) if path else None
