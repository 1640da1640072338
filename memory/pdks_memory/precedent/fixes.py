"""Find the commits that fixed something, and the lines that they changed."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pdks_core.diffs.paths import NO_FILE, read_path
from pdks_core.git.repository import Repository, fields
from pdks_core.redaction import Redactor
from pdks_core.text import well_formed

_COMMITS_READ, _MOST_FIXES = 5000, 500
_FIX_SUBJECT = re.compile(r"\b((bug|hot)?fix(e[sd]|ing)?|revert(s|ed)?|regression)\b", re.IGNORECASE)
_FIX_BODY = re.compile(r"^(fixe[sd]:? \S*(#\d|/issues/|[0-9a-f]{7})|this reverts commit)", re.I | re.M)
_COSMETIC = re.compile(
    r"^(docs?|style|tests?|ci)(\(.*\))?:|\b(typos?|spelling|grammar|lint(ing|er)?)\b"
    r"|\bfix\w* (formatting|whitespace|indentation|style)\W*$",
    re.IGNORECASE,
)
_KEYWORDS = "def|class|fn|func|function|struct|enum|trait|impl|interface"
_MODIFIERS = "export|default|async|pub|pub[(][a-z]+[)]|const|unsafe|static|public|private"
_DEFINITION = re.compile(rf"\s*(?:(?:{_MODIFIERS}) +)*(?:{_KEYWORDS}) +(?:\([^)]*\) *)?([^\W\d]\w*)")
_PATCHES = (
    # Git's own choice of a hunk's heading passes over indented methods.
    *("-c", f"diff.default.xfuncname=^[ \t]*((({_MODIFIERS}) +)*({_KEYWORDS}) .*)$"),
    *("-c", "core.bigFileThreshold=500k", "-c", "log.follow=false", "log", "--no-walk=unsorted", "--stdin"),
    *("--format=%x01%H", "--patch", "--unified=0", "--inter-hunk-context=0", "--find-renames"),
    *("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/"),
)


@dataclass(frozen=True)
class Fix:
    """A commit that fixes or reverts something."""

    commit: str
    date: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


@dataclass
class FixEdit:
    """One hunk of a commit."""

    commit: str
    path: str
    symbol: str
    """The nearest definition above it."""
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)

    @property
    def symbols(self) -> list[str]:
        """Return the names of the definitions that it edits.

        Lines that open with a definition are not part of the one above.
        """
        opening = next(filter(str.strip, self.added or self.removed), "")
        around = "" if defined_in(opening) else self.symbol
        return list(dict.fromkeys(filter(None, [around, *map(defined_in, self.removed + self.added)])))


def defined_in(line: str) -> str:
    found = _DEFINITION.match(line)
    return found[1] if found else ""


def is_fix(message: str) -> bool:
    subject, _, body = message.partition("\n")
    return bool(_FIX_SUBJECT.search(subject) or _FIX_BODY.search(body)) and not _COSMETIC.search(subject)


def fixes_before(repository: Repository, tip: str | None) -> list[Fix]:
    """Return the fixes, newest first.

    A commit with no parent here, as in a shallow clone, changed no lines.
    """
    if tip is None:
        return []
    options = ("-z", f"--max-count={_COMMITS_READ}", "--min-parents=1", "--no-merges", "--encoding=UTF-8")
    log = fields(repository.run("log", *options, "--format=%H %cI %B", tip, "--"))
    commits = (Fix(*well_formed(entry).split(" ", 2)) for entry in log)
    fixes, redact = [commit for commit in commits if is_fix(commit.message)], Redactor(os.environ)
    return [replace(fix, message=redact(fix.message)) for fix in fixes[:_MOST_FIXES]]


def edits_of(repository: Repository, commits: Sequence[str], paths: Sequence[str] = ()) -> Iterator[FixEdit]:
    """Yield the hunks of these commits, limited to `paths` if any are given."""
    if commits:
        wanted = "\n".join([*commits, "--", *(path for path in paths if "\n" not in path), ""])
        yield from _read_patches(repository.run(*_PATCHES, stdin=os.fsencode(wanted)))


def _read_patches(patches: bytes) -> Iterator[FixEdit]:
    commit, path, edit = "", "", None
    for raw in patches.split(b"\n"):
        line = raw.decode(errors="replace").removesuffix("\r")
        if edit and line.startswith(("-", "+", "\\")):
            if not line.startswith("\\"):
                (edit.added if line.startswith("+") else edit.removed).append(line[1:])
            continue
        if edit:
            yield edit
        edit = FixEdit(commit, path, defined_in(line.partition(" @@")[2])) if line.startswith("@@ ") else None
        if line.startswith("\x01"):
            commit = line[1:]
        elif line.startswith(("--- ", "+++ ")) and line[4:] != NO_FILE:
            path = os.fsencode(read_path(raw[4:].removesuffix(b"\r")))[2:].decode(errors="replace")
