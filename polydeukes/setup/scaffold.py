"""Implement `pdks init`."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.files import state_folder, write_atomically
from pdks_core.git.repository import Repository
from pdks_core.state import STATE_FOLDER
from pdks_core.text import without_bom
from polydeukes.config.appending import with_sections
from polydeukes.config.discovery import NAMES, find_name
from polydeukes.config.loading import load_if_valid
from polydeukes.config.merging import MergeRules
from polydeukes.config.schema import json_schema

_SCHEMA = "config.schema.json"
_STARTER = f"""\
# yaml-language-server: $schema={STATE_FOLDER}/{_SCHEMA}
# `pdks docs config` lists every key, and `pdks config check` tests this file.

# No agent may write these, nor this file. Paths from the root, or globs.
protectedPaths: []

# These stop an agent's step that would lose work or show a secret. `pdks explain` lists their rules.
guardrails:
  packs: [git, files, secrets, tests]
  # pack_rules: {{ git.stash: ask, tests.leave-out: off }}

# Sent by a person as the first line of a message, the token allows what was just blocked.
witness:
  token: pdks witness
  ttlMinutes: 10

# A rule only advises until it says `enforce: block`. See first what it would
# have stopped, with `pdks covenant backtest`.
#
# disciplines:
#   - id: no-breakpoints
#     why: A breakpoint hangs the test run.
#     in: '**/*.py'
#     forbid: '\\bbreakpoint\\('
#   - id: applied-migrations
#     why: They have run in production. Add a new one.
#     immutable: 'migrations/**'
"""


def initialise(
    root: Path,
    sections: dict[str, Any] | None = None,
    comment: str = "",
    skills: Sequence[str] = (),
    rules: MergeRules | None = None,
) -> list[str]:
    from polydeukes.git_hook_files.installing import install_git_hooks
    from polydeukes.setup.skills import plan_skills

    edits, said = plan(root)
    path = root / (find_name(str(root)) or NAMES[0])
    present = edits.get(path) or _read(path) or b""
    if sections and (merged := with_sections(path, present, sections, comment, rules)) != present:
        said[0] = said[0] if path in edits else f"updated {path.name}"
        edits[path] = present = merged
    for folder in _skill_folders(root) if skills else ():
        more, lines = plan_skills(root, folder, skills)
        edits, said = edits | more, said + lines
    loaded = load_if_valid(present, path.name)
    if loaded and loaded.policy.has_git_hooks:
        Repository.discover(root)
    write_all(edits)
    write_schema(root)
    if loaded is None:
        return [*said, f"{path.name} does not load, so no git hook was installed. Run `pdks config check`."]
    return said + install_git_hooks(str(root), loaded.policy.gates)


def add_sections(root: Path, sections: dict[str, Any], comment: str) -> str:
    """Merge these sections into the project's config, and return its name."""
    path = root / (find_name(str(root)) or NAMES[0])
    write_all({path: with_sections(path, _read(path) or b"", sections, comment)})
    return path.name


def _skill_folders(root: Path) -> list[str]:
    from polydeukes.hosts.adapters import in_use

    return list(dict.fromkeys(adapter.skills for adapter in in_use(root))) or [".claude/skills"]


def plan(root: Path) -> tuple[dict[Path, bytes | None], list[str]]:
    """Return the files to write, and a line about each."""
    name, ignore = find_name(str(root)), root / ".gitignore"
    edits: dict[Path, bytes | None] = {} if name else {root / NAMES[0]: _STARTER.encode()}
    said = [f"skipped {name} (already present)" if name else f"created {NAMES[0]}"]
    present = _read(ignore) or b""
    if STATE_FOLDER in (
        line.strip().strip("/") for line in without_bom(present.decode(errors="replace")).splitlines()
    ):
        return edits, [*said, "skipped .gitignore (already present)"]
    if b"\0" in present:
        raise PdksError(".gitignore is not UTF-8, so git cannot read it.", "Save it as UTF-8.")
    newline = b"\r\n" if b"\r\n" in present else b"\n"
    ending = newline if present and not present.endswith(b"\n") else b""
    edits[ignore] = present + ending + f"{STATE_FOLDER}/".encode() + newline
    how = f"updated .gitignore (added {STATE_FOLDER}/ to it)" if ignore.exists() else "created .gitignore"
    return edits, [*said, how]


def write_all(edits: Mapping[Path, bytes | None]) -> None:
    """Write all of the files or none. None removes a file."""
    before = {path: _read(path) for path in edits}
    done = []
    try:
        for path, data in edits.items():
            _put(path, data)
            done.append(path)
    except BaseException as error:
        for written in done:
            _put(written, before[written])
        if isinstance(error, OSError):
            raise PdksError(f"Cannot write {path}: {error.strerror}.", "Nothing was changed.") from None
        raise


def write_schema(root: Path) -> None:
    """Write the config's JSON Schema. It is for editors only, so a failure does not matter."""
    with suppress(OSError):
        path, data = state_folder(root) / _SCHEMA, json.dumps(json_schema(), indent=1).encode()
        if not path.is_file() or path.read_bytes() != data:
            write_atomically(path, data)


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise PdksError(f"Cannot read {path}: {error.strerror}.", "Nothing was changed.") from None


def _put(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
        return
    real = path.resolve()
    mode = real.stat().st_mode if real.exists() else None
    write_atomically(real, data)
    if mode is not None:
        real.chmod(mode)
