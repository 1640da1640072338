"""Tell whether Black or `ruff format` would change a file, as far as that is cheap."""

from __future__ import annotations

import os
import tokenize
from itertools import islice, pairwise

from pdks_covenant.shell.sweeps import start_of

_MOST_TOKENS = 20_000
_SETTINGS = ("pyproject.toml", "ruff.toml", ".ruff.toml", ".gitignore")


def would_be_reformatted(path: str) -> bool:
    """Look for a space just inside a bracket, which they remove under any settings."""
    lines = start_of(path).splitlines(keepends=True)
    if any("fmt:" in line for line in lines) or _may_be_excluded(path):
        return False
    try:
        tokens = list(islice(tokenize.generate_tokens(iter(lines).__next__), _MOST_TOKENS))
    except (tokenize.TokenError, SyntaxError):
        return False
    return any(
        first.type == tokenize.OP
        and first.string in ("(", "[")
        and second.type not in (tokenize.NL, tokenize.COMMENT)
        and first.end != second.start
        for first, second in pairwise(tokens)
    )


def _may_be_excluded(path: str) -> bool:
    """Return whether a settings file above it excludes anything, or mentions a part of its path."""
    folder, names = path, ["exclude"]
    while folder != os.path.dirname(folder):
        folder, name = os.path.split(folder)
        names.append(name)
        texts = (start_of(os.path.join(folder, file)) for file in _SETTINGS)
        if any(name in text for text in texts for name in names):
            return True
    return False
