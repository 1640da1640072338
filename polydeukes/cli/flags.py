"""Read the flags of the commands that do without typer."""

from __future__ import annotations

from pdks_core.errors import PdksError


def read_flags(
    words: list[str], switches: tuple[str, ...], valued: tuple[str, ...], usage: str
) -> dict[str, str]:
    """Return each flag with its value, which is the next word. A flag may be given only once."""
    found: dict[str, str] = {}
    remaining = iter(words)
    for word in remaining:
        if word in found or word not in (*switches, *valued):
            raise usage_error(
                f"{word} is given twice" if word in found else f"there is no option {word!r}", usage
            )
        found[word] = word if word in switches else next(remaining, "")
        if word in valued and (not found[word] or found[word].startswith("--")):
            raise usage_error(f"{word} needs a value", usage)
    return found


def usage_error(problem: str, usage: str) -> PdksError:
    return PdksError(f"{problem}.\n{usage}")
