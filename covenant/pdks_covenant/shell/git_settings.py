"""Read the config that a git command is given on its line: by `-c`, `--config-env` or the environment."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from pdks_covenant.shell.options import CommandOptions


class GitConfig:
    """Entries of git's config, in git's order: the last one wins."""

    def __init__(self, entries: list[tuple[str, str]]) -> None:
        self.entries = [(_normal(key), value) for key, value in entries]

    def values(self, key: str) -> list[str]:
        wanted = _normal(key)
        return [value for name, value in self.entries if name == wanted]

    def value(self, key: str, default: str = "") -> str:
        return (self.values(key) or [default])[-1]

    def is_true(self, key: str) -> bool:
        return self.value(key).lower() not in ("", "false", "no", "off", "0")


def given_settings(git_options: CommandOptions, environment: Mapping[str, str]) -> GitConfig:
    count = environment.get("GIT_CONFIG_COUNT", "")
    numbers = range(min(int(count), len(environment))) if count.isdecimal() else ()
    entries = [
        (environment.get(f"GIT_CONFIG_KEY_{n}", ""), environment.get(f"GIT_CONFIG_VALUE_{n}", ""))
        for n in numbers
    ]
    entries += map(_entry, _parameters(environment.get("GIT_CONFIG_PARAMETERS", "")))
    for option, text in git_options.given:
        if option == "-c":
            entries.append(_entry(text))
        elif option == "--config-env":
            key, _, variable = text.rpartition("=")
            entries.append((key, environment.get(variable, "")))
    return GitConfig(entries)


def _parameters(text: str) -> list[str]:
    if not text:
        return []
    import shlex

    try:
        return shlex.split(text)
    except ValueError:
        return []


def _entry(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    return key, value if equals else "true"


def _normal(key: str) -> str:
    """Return the key's normal form. Case counts only in the middle part, which names a remote or a branch."""
    section, _, rest = key.partition(".")
    middle, dot, name = rest.rpartition(".")
    return f"{section.lower()}.{middle}{dot}{name.lower()}"
