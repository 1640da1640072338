"""`pdks init`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.files import state_folder, write_atomically
from pdks_core.state import STATE_FOLDER
from polydeukes.config.discovery import NAMES, find_name
from polydeukes.config.schema import json_schema

_SCHEMA = "config.schema.json"
_STARTER = f"""\
# yaml-language-server: $schema={STATE_FOLDER}/{_SCHEMA}
# `pdks docs config` lists every key, and `pdks config check` tests this file.

# No agent may write these, nor this file. Paths from the root, or globs.
protectedPaths: []

# Sent by a person as the first line of a message, the token lifts blocks for a while.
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


def initialise(root: Path) -> list[str]:
    edits, said = plan(root)
    write_all(edits)
    write_schema(root)
    return said


def plan(root: Path) -> tuple[dict[Path, bytes | None], list[str]]:
    """The files to write, and a line about each."""
    name, ignore = find_name(str(root)), root / ".gitignore"
    edits: dict[Path, bytes | None] = {} if name else {root / NAMES[0]: _STARTER.encode()}
    said = [f"skipped {name} (already present)" if name else f"created {NAMES[0]}"]
    present = _read(ignore) or b""
    if STATE_FOLDER in (
        line.strip().strip("/") for line in present.decode("utf-8-sig", "replace").splitlines()
    ):
        return edits, [*said, "skipped .gitignore (already present)"]
    if b"\0" in present:
        raise PdksError(".gitignore is not UTF-8, so git cannot read it.", "Save it as UTF-8.")
    newline = b"\r\n" if b"\r\n" in present else b"\n"
    ending = newline if present and not present.endswith(b"\n") else b""
    edits[ignore] = present + ending + f"{STATE_FOLDER}/".encode() + newline
    return edits, [*said, "created .gitignore" + f" (added {STATE_FOLDER}/ to it)" * bool(present)]


def write_all(edits: Mapping[Path, bytes | None]) -> None:
    """All or none. None removes a file."""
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
    """For editors only, so a failure does not matter."""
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
