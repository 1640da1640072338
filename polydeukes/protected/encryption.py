"""Encrypt our copies of secret files, with a key that lies in the person's home and in no repository."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress

from pdks_core.errors import PdksError
from pdks_core.redaction import is_secret_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cryptography.fernet import Fernet

    from polydeukes.project.places import Project


def secret_ones(project: Project, paths: list[str]) -> set[str]:
    """Pick those that have a secret file's name, that are links, or that the project keeps out of git."""
    found = {
        path for path in paths if is_secret_file(os.path.relpath(path, project.root)) or os.path.islink(path)
    }
    if project.git_dir:
        asked, command = "".join(f"{path}\0" for path in paths), ["git", "check-ignore", "-z", "--stdin"]
        with suppress(OSError):
            done = subprocess.run(command, cwd=project.root, input=os.fsencode(asked), capture_output=True)
            found.update(os.fsdecode(done.stdout).split("\0")[:-1])
    return found


def encrypt(data: bytes) -> bytes:
    from cryptography.fernet import Fernet

    path = _key_file()
    if not os.path.exists(path):
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        partial = f"{path}.{os.getpid()}"
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(Fernet.generate_key())
        # A link, unlike a rename, leaves the key of a process that came first.
        with suppress(FileExistsError):
            os.link(partial, path)
        os.unlink(partial)
    return _cipher().encrypt(data)


def decrypt(data: bytes) -> bytes:
    from cryptography.fernet import InvalidToken

    try:
        return _cipher().decrypt(data)
    except InvalidToken:
        raise _wrong_key() from None


def _cipher() -> Fernet:
    from cryptography.fernet import Fernet

    try:
        with open(_key_file(), "rb") as file:
            return Fernet(file.read())
    except (OSError, ValueError):
        raise _wrong_key() from None


def _wrong_key() -> PdksError:
    return PdksError(
        f"The copy of a secret file is encrypted, and {_key_file()} does not hold its key.",
        "Run this as the user, and on the machine, that ran the agent.",
    )


def _key_file() -> str:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(state, "polydeukes", "key")
