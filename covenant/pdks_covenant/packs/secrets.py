"""Tell which files hold secrets."""

from __future__ import annotations

import os
import re

from pdks_core.errors import PdksError
from pdks_covenant.packs.filtering import GREPS
from pdks_covenant.packs.scene import OUTSIDE
from pdks_covenant.packs.secret_text import SecretText
from pdks_covenant.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene

_HINTS_AT_A_SECRET = r"KEY|SECRET|TOKEN|PASS|AUTH|CRED|UR[LI]|DSN|API|AWS|STRIPE"
_USUAL_NAMES = ("API_KEY", "DB_PASSWORD", "APP_SECRET", "AUTH_TOKEN", "DATABASE_URL")
_MADE_UP = "q7Zr4Kx9Wm2Vb8Nc5Jd3"
_SHORTEST_KEY = 16


def has_secret_name(scene: Scene, path: str) -> bool:
    """Return whether the name alone says that the file may hold secrets."""
    lists = (scene.names("secret_files"), scene.names("maybe_secret_files"))
    is_listed = any(names.has(path, is_folder=not os.path.isfile(path)) for names in lists)
    return is_listed and not scene.names("public_files").has(path)


def with_secret_names(scene: Scene, paths: list[str]) -> list[str]:
    """Return those of many paths that have such a name."""
    likely = {it for key in ("secret_files", "maybe_secret_files") for it in scene.names(key).narrow(paths)}
    return sorted(path for path in likely if has_secret_name(scene, path))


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
    if text is None or certain.has(path) or _names_secrets(text):
        return True
    is_one_word = len(text.split()) == 1 and len(text) > _SHORTEST_KEY
    return (is_one_word and SecretText(scene, text).shows_in(text)) or scene.is_ignored(path)


def secret_in(scene: Scene, path: str) -> SecretText:
    """Return the file's text. If it is absent, or the line writes it, the usual secrets are assumed."""
    text = text_of(path)
    if text is None or any(it.path == path for it in scene.analysis.writes):
        text = "\n".join([text or "", *(f"{it}={_MADE_UP}" for it in _USUAL_NAMES), sought_secrets(scene)])
    return SecretText(scene, text)


def sought_secrets(scene: Scene) -> str:
    """Return a made-up setting for each word of the step's searches that hints at a secret."""
    searches = [scene.search, *(it.words for it in scene.analysis.commands if it.words[0] in GREPS)]
    words = re.findall(r"\w+", " ".join(word for search in searches for word in search))
    names = (name for it in words for name in (it, it.upper()) if re.search(_HINTS_AT_A_SECRET, it.upper()))
    return "".join(f"{name}={_MADE_UP}\n" for name in names)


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
