"""Fill placeholders, so that their values stay data in a message, a pattern and a shell script."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Values = Callable[[str], str | None]

BUILT_IN = ("path", "command", "branch", "changed_lines", "changed_files", "risk_score")
PLACEHOLDER = r"(?<!\$)(?<!\\[pP])\{([A-Za-z_][\w-]*)\}"
_IN_A_REGEX = r"\\\{([A-Za-z_][\w-]*)\\\}"
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")


def filled(text: str, values: Values, escape: Callable[[str], str] = str, form: str = PLACEHOLDER) -> str:
    """Return the text with its placeholders filled. One that has no value stays as written."""
    if "{" not in text:
        return text
    return re.sub(
        form, lambda found: found[0] if (value := values(found[1])) is None else escape(value), text
    )


def filled_glob(regex: str, values: Values) -> str:
    if "{" not in regex:
        return regex
    from pdks_covenant.patterns.globs import literal

    return filled(regex, values, literal, _IN_A_REGEX)


def filled_command(argv: list[str], values: Values) -> tuple[list[str], dict[str, str]]:
    """Return the filled arguments, and the variables through which a shell's script gets its values."""
    variables: dict[str, str] = {}
    result = []

    def as_argument(name: str) -> str | None:
        value = values(name)
        return f"./{value}" if name == "path" and value and value.startswith("-") else value

    for at, word in enumerate(argv):
        follows_flag = at > 0 and re.fullmatch("-[a-zA-Z]*c[a-zA-Z]*", argv[at - 1])
        is_script = follows_flag and any(os.path.basename(earlier) in _SHELLS for earlier in argv[:at])
        result.append(
            _through_variables(word, as_argument, variables) if is_script else filled(word, as_argument)
        )
    return result, variables


def _through_variables(script: str, values: Values, variables: dict[str, str]) -> str:
    quote = ""

    def replace(token: re.Match[str]) -> str:
        nonlocal quote
        if token[0] in ("'", '"'):
            quote = "" if quote == token[0] else quote or token[0]
        if not token[1] or (value := values(token[1])) is None:
            return token[0]
        name = f"PDKS_{token[1].upper().replace('-', '_')}"
        variables[name] = value
        return {"": '"${%s}"', '"': "${%s}", "'": "'\"${%s}\"'"}[quote] % name

    return re.sub(rf"{PLACEHOLDER}|\\[^']|['\"]", replace, script)
