"""Read the lines that commits changed."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pdks_core.diffs.paths import NO_FILE, read_path
from pdks_core.git.repository import Repository

_KEYWORDS = "def|class|fn|func|function|struct|enum|trait|impl|interface"
_MODIFIERS = "export|default|async|pub|pub[(][a-z]+[)]|const|let|var|unsafe|static|public|private|protected"
_NAME, _START = "[A-Za-z_][A-Za-z0-9_]*", f"[ \t]*(({_MODIFIERS}) +)*"
_BRANCH = "[ \t]*(if|for|while|switch|catch|return|else|match)[ (]"
# Git and Python both read these, so they keep to POSIX. The last group of each is the name.
_DEFINITIONS = (
    f"{_START}({_NAME}[.])*({_NAME}) *[=:] *(?:async +)?(?:function[ (*]|[(][^()]*[)][^=()]*=>)",
    f"{_START}({_KEYWORDS}) +([(][^)]*[)] *)?({_NAME})",
    f"{_START}([][A-Za-z0-9_<>]+ +)?({_NAME})[(][^()]*[)][^;=()]*[{{] *$",
)
_DEFINITION_PATTERNS = tuple(map(re.compile, _DEFINITIONS))
_HEADINGS = "\n".join([f"!^{_BRANCH}", *(f"^({each.replace('(?:', '(')}.*)" for each in _DEFINITIONS)])
_PATCHES = (
    # Git's own choice of a hunk's heading passes over indented methods.
    *("-c", f"diff.default.xfuncname={_HEADINGS}"),
    *("-c", "core.bigFileThreshold=500k", "-c", "log.follow=false", "log", "--no-walk=unsorted", "--stdin"),
    *("--format=%x01%H", "--patch", "--unified=0", "--inter-hunk-context=0", "--no-renames"),
    *("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/"),
)


@dataclass
class CommitEdit:
    """One hunk of a commit."""

    commit: str
    path: str
    above: str
    """The nearest definition above it."""
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)

    @property
    def symbol(self) -> str:
        """Return the definition that it lies in. Lines that open one, or are not indented, lie in none."""
        opening = next(filter(str.strip, self.added or self.removed), "")
        return self.above if opening[:1].isspace() and not defined_in(opening) else ""


def defined_in(line: str) -> str:
    found = next(filter(None, (pattern.match(line[:200]) for pattern in _DEFINITION_PATTERNS)), None)
    return found.groups()[-1] if found and not re.match(_BRANCH, line) else ""


def edits_of(
    repository: Repository, commits: Sequence[str], paths: Sequence[str] = ()
) -> Iterator[CommitEdit]:
    """Yield the hunks of these commits, limited to `paths` if any are given."""
    if commits:
        wanted = "\n".join([*commits, "--", *(path for path in paths if "\n" not in path), ""])
        yield from _read_patches(repository.run(*_PATCHES, stdin=os.fsencode(wanted)))


def _read_patches(patches: bytes) -> Iterator[CommitEdit]:
    commit, path, edit = "", "", None
    for raw in patches.split(b"\n"):
        line = raw.decode(errors="replace").removesuffix("\r")
        if edit and line.startswith(("-", "+", "\\")):
            if not line.startswith("\\"):
                (edit.added if line.startswith("+") else edit.removed).append(line[1:])
            continue
        if edit:
            yield edit
        edit = (
            CommitEdit(commit, path, defined_in(line.partition(" @@")[2])) if line.startswith("@@ ") else None
        )
        if line.startswith("\x01"):
            commit = line[1:]
        elif line.startswith(("--- ", "+++ ")) and line[4:] != NO_FILE:
            path = os.fsencode(read_path(raw[4:].removesuffix(b"\r")))[2:].decode(errors="replace")
