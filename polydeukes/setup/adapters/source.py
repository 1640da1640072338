"""Find where a teammate can install pdks from."""

import json
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from polydeukes.hosts.without_pdks import SOURCE


def require_source(address: str) -> str:
    source = as_source(address)
    if not source:
        raise PdksError(
            "--source is no git address that can be committed.",
            "Give one such as https://HOST/PATH or git@HOST:PATH, with no password in it.",
        )
    return source


def own_source() -> str:
    """Return the address that this pdks was installed or cloned from; nothing if others cannot use it."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError, OSError, PdksError):
        origin = json.loads(metadata.distribution("polydeukes").read_text("direct_url.json") or "")
        if "vcs_info" in origin:
            return as_source(origin["url"])
        clone = Path(unquote(urlsplit(origin["url"]).path))
        if "dir_info" in origin and (clone / ".git").exists():
            return as_source(Repository.discover(clone).ask("config", "remote.origin.url") or "")
    return ""


def as_source(address: str) -> str:
    """Spell a git address as pip takes it; nothing if it is local, or holds a password."""
    address = re.sub(r"^([\w.-]+@[\w.-]+):/?", r"ssh://\1/", address.removeprefix("git+")).rstrip("/")
    return f"git+{address}" if re.fullmatch(SOURCE, f"git+{address}", re.ASCII) else ""
