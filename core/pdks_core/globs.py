"""Match paths against the patterns of the config, which read as in `.gitignore` and may hold braces."""

import re
from collections.abc import Callable, Sequence

from wcmatch import fnmatch, glob

_ANY_DEPTH_FLAGS = fnmatch.BRACE | fnmatch.DOTMATCH | fnmatch.FORCEUNIX
_ROOTED_FLAGS = glob.BRACE | glob.DOTGLOB | glob.GLOBSTAR | glob.FORCEUNIX


def path_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Return a test of whether a file, named from the project's root, matches any of the patterns.

    A pattern that matches a folder matches all that is in it, and one that is only a name matches at any
    depth. `*` also matches `/`, except in a pattern that starts with `/` or `./`.
    """
    rooted: list[str] = []
    others: list[str] = []
    for pattern in patterns:
        body = pattern.removeprefix("./").strip("/")
        endings = ("/**",) if pattern.endswith("/") else ("", "/**")
        if pattern in (".", "./", "/"):
            rooted.append("**")
        elif pattern.startswith(("/", "./")):
            rooted += [form + ending for form in (body, glob.escape(body, unix=True)) for ending in endings]
        else:
            others += [form + ending for form in _readings(body) for ending in endings]
    from_root = glob.compile(rooted, flags=_ROOTED_FLAGS, limit=0)
    elsewhere = fnmatch.compile(others, flags=_ANY_DEPTH_FLAGS, limit=0)
    return lambda path: from_root.match(path) or elsewhere.match(path)


def _readings(body: str) -> list[str]:
    """Return each way to read a pattern, since brackets and braces also occur in names: `app/[id]`."""
    with_plain_braces = re.sub(r"[\\{}]", r"\\\g<0>", body)
    globs = [re.sub(r"(?<![^/{,])\*\*/", "{,*/}", form) for form in (body, with_plain_braces)]
    depth = "" if "/" in body else "{,*/}"
    return [depth + form for form in (*globs, fnmatch.escape(body))]
