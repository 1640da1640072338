"""Find the environment that Poetry keeps outside a project.

Poetry itself is not asked, as it would load the plugins of the change under test.
"""

import base64
import hashlib
import os
import sys
import tomllib
from pathlib import Path
from typing import Any


def poetry_environments(root: Path) -> list[Path]:
    """List them, the one that `poetry env use` chose first, and then the newest."""
    if not (root / "pyproject.toml").is_file():
        return []
    path = os.fsencode(os.path.normcase(os.path.realpath(root)))
    mark = base64.urlsafe_b64encode(hashlib.sha256(path).digest()).decode()[:8]
    home = _home()
    chosen = [
        f"{name}-py{entry.get('minor')}"
        for name, entry in _read(home / "envs.toml").items()
        if isinstance(entry, dict)
    ]
    found = home.glob(f"*-{mark}-py*")
    return sorted(found, key=lambda folder: (folder.name in chosen, folder.lstat().st_mtime), reverse=True)


def _home() -> Path:
    if sys.platform == "darwin":
        settings, cache = Path.home() / "Library/Application Support", Path.home() / "Library/Caches"
    else:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    config = _read(Path(os.environ.get("POETRY_CONFIG_DIR") or settings / "pypoetry") / "config.toml")
    cache_folder = os.environ.get("POETRY_CACHE_DIR") or config.get("cache-dir") or cache / "pypoetry"
    folder = os.environ.get("POETRY_VIRTUALENVS_PATH") or config.get("virtualenvs", {}).get("path")
    return Path((folder or "{cache-dir}/virtualenvs").replace("{cache-dir}", str(cache_folder))).expanduser()


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8"))
    except (OSError, ValueError):
        return {}
