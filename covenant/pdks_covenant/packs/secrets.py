"""Tell which files hold secrets."""

from __future__ import annotations

import os
import re

from pdks_core.errors import PdksError
from pdks_covenant.packs.scene import OUTSIDE
from pdks_covenant.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene

_HINTS_AT_A_SECRET = r"KEY|SECRET|TOKEN|PASS|AUTH|CRED|UR[LI]|DSN|API|AWS|STRIPE"


def has_secret_name(scene: Scene, path: str) -> bool:
    """Return whether the name alone says that the file may hold secrets."""
    lists = (scene.names("secret_files"), scene.names("maybe_secret_files"))
    is_listed = any(names.has(path, is_folder=not os.path.isfile(path)) for names in lists)
    return is_listed and not scene.names("public_files").has(path)


def is_secret(scene: Scene, path: str) -> bool:
    """Return whether the file holds secrets, by its name, and where that leaves a doubt, by its content."""
    if not has_secret_name(scene, path):
        return os.path.islink(path) and (real := os.path.realpath(path)) != path and is_secret(scene, real)
    certain = scene.names("secret_files")
    if os.path.isdir(path):
        # A virtual environment may be called `.env`.
        return certain.has(path, is_folder=True) and not certain.has(path)
    if not os.path.exists(path):
        is_spelled_out = any(it.path == path and it.text is not None for it in scene.analysis.writes)
        is_likely = certain.has(path, is_folder=True) and not is_fixture(scene, path)
        return not is_spelled_out and (is_likely or scene.place_of(path) == OUTSIDE)
    text = text_of(path)
    if text is not None and "-----BEGIN" in text and "PRIVATE KEY" not in text and not _names_secrets(text):
        return False
    if _is_committed(scene, path):
        return not is_fixture(scene, path) and (text is None or _names_secrets(text))
    return text is None or certain.has(path) or _names_secrets(text) or scene.is_ignored(path)


def are_only_settings(path: str, names: list[str]) -> bool:
    """Return whether the lines that hold any of these names are plain settings, such as `PORT=3000`."""
    if any(re.search(_HINTS_AT_A_SECRET, name) for name in names):
        return False
    from pdks_core.secret_values import candidates_in

    lines = (line for line in (text_of(path) or "").splitlines() if any(it in line.upper() for it in names))
    found = [(line, candidates_in(line)) for line in lines]
    return all("=" in line and not values.named and not values.guessed for line, values in found)


def is_fixture(scene: Scene, path: str) -> bool:
    return scene.names("test_files").has(path.removeprefix(scene.checkout_around(path).top))


def text_of(path: str) -> str | None:
    try:
        return Workspace(os.path.dirname(path)).read(path)
    except PdksError:
        return None


def _is_committed(scene: Scene, path: str) -> bool:
    checkout = scene.checkout_around(path)
    if not checkout.top or checkout.top == scene.home:
        return False
    name = os.path.relpath(path, checkout.top)
    return bool(scene.state_of(checkout, None).ask("ls-tree", "HEAD", "--", name))


def _names_secrets(text: str) -> bool:
    from pdks_core.secret_values import candidates_in

    return "PRIVATE KEY" in text or bool(candidates_in(text[:100_000]).named)
