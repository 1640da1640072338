"""Copy bundled skills into a project. A copy that somebody edited is theirs."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.files import bundled_folder

Plan = tuple[dict[Path, bytes | None], list[str]]

_SEAL = b"\n<!-- pdks updates this file until you edit it: "


def plan_skills(root: Path, folder: str, names: Iterable[str], *, remove: bool = False) -> Plan:
    """Return the edits for `scaffold.write_all`, and a line about each skill."""
    edits: dict[Path, bytes | None] = {}
    said = []
    for name in names:
        shown = f"{folder}/{name}/SKILL.md"
        wanted = (
            None if remove else _sealed(_read(bundled_folder("plugin/skills") / name / "SKILL.md") or b"")
        )
        present = _read(root / shown)
        if present == wanted:
            said += [f"skipped {shown} (already present)"] if present else []
        elif present is not None and present != _sealed(present.rpartition(_SEAL)[0]):
            said.append(f"kept {shown} (edited)")
        elif not (root / shown).resolve().is_relative_to(root.resolve()):
            said.append(f"skipped {shown} (a link leads out of the project)")
        else:
            edits[root / shown] = wanted
            said.append(f"{'removed' if remove else 'updated' if present else 'created'} {shown}")
    return edits, said


def _sealed(text: bytes) -> bytes:
    """Append a hash, which tells an earlier release's copy from an edited one."""
    return text + _SEAL + hashlib.sha256(text).hexdigest()[:12].encode() + b" -->\n"


def _read(path: Path) -> bytes | None:
    try:
        # A checkout that converts line endings is no edit.
        return path.read_bytes().replace(b"\r\n", b"\n")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise PdksError(f"Cannot read {path}: {error.strerror}.", "Move what is in the way.") from None
