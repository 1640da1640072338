"""Tell which values of a secret file are secret, and whether some output shows one."""

from __future__ import annotations

import re
from functools import cached_property

from pdks_core.text import without_bom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene

SHORT_PREFIX = 12
"""So many characters of a key may be shown."""
_SETTING = (
    r"""(?![A-Za-z0-9+/]{16,}=*$)[#\s]*(?:export\s+)?["']?([\w.-]+)["']?\s*(?:=|:\s|:$)\s*"""
    r"""(?:"(.*)"|'(.*)'|(.*?)),?(?:\s+#.*)?"""
)
_NO_VALUE = r"(?i)true|false|yes|no|on|off|null|none|[01]|\W*|\$\{?[A-Z_]+\}?"
_PLAIN = r"(?:[\w\s.,:/@*~<>\[\]\"'-]|\$\{\w+\}|[?&]\w+=)*"
_GENERATED = r"(?<![A-Za-z0-9])(?:(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{8,}|[A-Za-z]{20,})"
_LARGEST = 100_000


class SecretText:
    """The text of a secret file, or of a listing that holds such values."""

    def __init__(self, scene: Scene, text: str) -> None:
        self.text = without_bom(text)
        self._scene = scene

    @cached_property
    def values(self) -> dict[str, list[str]]:
        """Return the secret values of each line. In a file with no settings, every line is one."""
        lines = [line.strip() for line in self.text.splitlines() if line.strip()]
        if not any(re.fullmatch(_SETTING, line) for line in lines):
            return {line: [] if line.startswith("#") else [line] for line in lines}
        return {line: self._values_in(line) for line in lines}

    @property
    def names(self) -> list[str]:
        """Return the names of the settings whose value is secret."""
        settings = (re.fullmatch(_SETTING, line) for line, values in self.values.items() if values)
        return [found[1] for found in settings if found and not found[0].startswith("#")]

    def shows_in(self, output: str) -> bool:
        """Return whether the output holds a secret value, or more than a short piece of one."""
        if not output.strip() or len(self.text) > _LARGEST:
            return bool(output.strip())
        rest = "\n".join(
            line.rpartition(values[0])[0] if values else line for line, values in self.values.items()
        )
        for line, values in self.values.items():
            for value in values:
                starts = range(max(len(value) - SHORT_PREFIX, 1))
                pieces = (value[at : at + SHORT_PREFIX + 1] for at in starts)
                # A password such as `postgres` also stands elsewhere, so it is known only on its own line.
                if any(it in output for it in [*(it for it in pieces if it not in rest), line]):
                    return True
        return False

    def _values_in(self, line: str) -> list[str]:
        from pdks_core.secret_values import candidates_in

        setting = re.fullmatch(_SETTING, line)
        name, value = (setting[1], setting[2] or setting[3] or setting[4] or "") if setting else ("", line)
        if re.fullmatch(_NO_VALUE, value):
            return []
        if is_secret_variable(self._scene, name.upper()):
            return [value]
        is_public = self._scene.names("public_variables").has(name.upper())
        found = candidates_in(value if is_public else line)
        # A weak value is guessed together with its name.
        is_weak = any(re.match(r"(?i).*(pass|secret)\w*\W+[a-z\d]", it) for it in found.guessed)
        if found.named or is_public or (line.startswith("#") and not setting):
            return sorted(it for it in found.named if not re.fullmatch(_NO_VALUE, it))
        is_odd = is_weak or not re.fullmatch(_PLAIN, value)
        return re.findall(_GENERATED, value) or ([value] if is_odd else [])


def is_secret_variable(scene: Scene, name: str) -> bool:
    return scene.names("secret_variables").has(name) and not scene.names("public_variables").has(name)
