"""Check whether a resolved Compose file would show the secrets of an env file."""

from __future__ import annotations

import os
import re

from pdks_covenant.packs.names import listed
from pdks_covenant.packs.outputs import way_out
from pdks_covenant.packs.secret_text import SecretText
from pdks_covenant.packs.secrets import is_secret, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step

_USUAL = [f"{a}compose{b}.{c}" for a in ("", "docker-") for b in ("", ".override") for c in ("yaml", "yml")]
_ENV_FILES = r"env_file:(.*(?:\n\s*(?:- |required:|format:).*)*)"


def composed_secrets(scene: Scene, step: Step) -> str:
    """Name the env files whose secrets reach the output, by `env_file` or by a `${NAME}`."""
    command, options = step.command, step.options
    files = [scene.path_of(it, command) for it in options.values("-f --file") or _USUAL]
    folder = os.path.dirname(files[0])
    model = re.sub(r"(?m)(^|\s)#.*", "", "\n".join(text_of(it) or "" for it in files))
    named = [] if options.has("--no-env-resolution") else re.findall(_ENV_FILES, model)
    whole = [os.path.normpath(os.path.join(folder, it)) for it in re.findall(r"[\w./-]+", " ".join(named))]
    sources = [scene.path_of(it, command) for it in options.values("--env-file")] or [f"{folder}/.env"]
    used = [] if options.has("--no-interpolate") else re.findall(r"(?m)(?:\$\{?|- (?=\w+$))(\w+)", model)
    # The lines around a match cannot be foreseen.
    has_context = any(re.search(r" -\w*[ABC]|context", it.written) for it in scene.downstream_of(command))
    shown = []
    for path in (it for it in (*whole, *sources) if is_secret(scene, it)):
        text = text_of(path) or ""
        is_fed = path in whole or options.has("--environment")
        if any(is_fed or name in used for name in SecretText(scene, text).names):
            as_yaml = SecretText(scene, re.sub(r"(?m)^(\w+)=", r"      \1: ", text))
            shown += [scene.shown(path)] if way_out(scene, command, None if has_context else as_yaml) else []
    return listed(shown, "file")
