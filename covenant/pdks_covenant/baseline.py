"""Log the protected paths that changed between two calls with no ruling that explains it."""

import glob
import hashlib
import json
import os
from itertools import takewhile
from pathlib import Path

from pdks_core.files import state_folder, write_atomically
from pdks_core.state import STATE_FOLDER
from pdks_core.telemetry import Log
from pdks_covenant.calls import SESSION
from pdks_covenant.policy import Policy
from pdks_covenant.rulings import ADVISED, BASELINE, WITNESSED

_PATH = f"{STATE_FOLDER}/baseline.json"


def compare_and_renew(root: str, policy: Policy, log: Log, now: str) -> list[tuple[str, str, str]]:
    """Save the protected paths' hashes, and return a log row for each unexplained change.

    A failure is ignored.
    """
    names = [
        each["entry"] for each in policy.protected if SESSION in each["surfaces"] and not each.get("unlisted")
    ]
    try:
        hashes = {name: _hash(root, name) for name in names}
        moved = _moved(Path(root, _PATH), hashes, log)
        state_folder(Path(root))
        write_atomically(
            Path(root, _PATH), json.dumps({"version": 1, "entries": hashes, "cutAt": now}).encode()
        )
    except (OSError, ValueError):
        return []
    return [("unattributed", BASELINE, name) for name in moved]


def _moved(file: Path, hashes: dict[str, str], log: Log) -> list[str]:
    try:
        last = json.loads(file.read_bytes())
        cut = last["cutAt"]
        moved = [name for name, now in hashes.items() if last["entries"].get(name, now) != now]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return [_PATH]
    if not isinstance(cut, str):
        return [_PATH]
    since = takewhile(lambda row: row.at >= cut, log.newest_first() if moved else ())
    accounted = {row.subject for row in since if row.outcome in (WITNESSED, ADVISED)}
    return [name for name in moved if name not in accounted]


def _hash(root: str, entry: str) -> str:
    found = hashlib.sha256()
    tops = {entry, *glob.glob(entry, root_dir=root, recursive=True, include_hidden=True)}
    places = [Path(root, top) for top in tops]
    below = (Path(folder, name) for place in places for folder, _, names in os.walk(place) for name in names)
    for path in sorted(filter(Path.is_file, {*places, *below})):
        with path.open("rb") as file:
            found.update(
                os.fsencode(os.path.relpath(path, root)) + hashlib.file_digest(file, "sha256").digest()
            )
    return found.hexdigest()
