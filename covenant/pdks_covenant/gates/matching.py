"""Match paths against compiled globs, and commands against wildcard patterns."""

from __future__ import annotations

import sys
from functools import cache

from pdks_covenant.patterns.engine import compile_pattern, in_units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from regress import Regex

    from pdks_covenant.shell.findings import Analysis


@cache
def _compiled(regex: str) -> Regex:
    return compile_pattern(regex, "i" if sys.platform in ("darwin", "win32") else "")


def matching(regexes: list[str], paths: Iterable[str]) -> list[str]:
    """Return the paths that match any of the regexes; with no regexes, every path."""
    if not regexes:
        return list(paths)
    find = _compiled("|".join(regexes)).find
    return [path for path in paths if find(in_units(path))]


def runs(pattern: str, analysis: Analysis, *, must_decide: bool) -> bool:
    """Return whether the fnmatch pattern matches one whole command, as written or without its wrappers."""
    texts = [
        text
        for command in analysis.commands
        if command.decides_exit or not must_decide
        for text in (command.written, *command.spellings)
    ]
    start = pattern.partition("*")[0].partition("?")[0].partition("[")[0]
    candidates = [text for text in texts if text.startswith(start)]
    if not candidates and not analysis.unread:
        return False
    from fnmatch import fnmatchcase

    return any(fnmatchcase(text, pattern) for text in candidates) or any(
        fnmatchcase(span, f"*{pattern}*") for span in analysis.unread
    )
