"""Read a unified diff into one section for each file."""

import re
from dataclasses import dataclass, field

from pdks_core.diffs.paths import NO_FILE, path_in_git_header, read_path, without_prefix
from pdks_core.errors import InputError
from pdks_core.text import as_utf8

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_INDEX = re.compile(rb"index ([0-9a-f]+)\.\.([0-9a-f]+)(?: (\d+))?")
_SUBMODULE = re.compile(rb"Submodule (.+) (?:[0-9a-f]+\.\.\.?[0-9a-f]+(?::| \(.*\):?)|contains \w+ content)$")
_BINARY = re.compile(rb"Binary files (.+) and (.+) differ$")
_COLOUR = rb"\x1b\[[0-9;]*m"
_FIRST_HEADER = re.compile(rb"^((?:" + _COLOUR + rb")*)(?:diff |--- |Submodule ).*", re.MULTILINE)
_UNJUDGEABLE = (b"diff --cc ", b"diff --combined ", b"* Unmerged path ", b"Only in ")
_FIX = "Pipe the output of `git diff`, or use --staged or --base REF."


@dataclass
class DiffHunk:
    """One hunk of a diff, with its context lines."""

    old_start: int
    new_start: int
    """From 0, like `old_start`."""
    lines: list[bytes] = field(default_factory=list)
    """Each with its mark, and its line end if it has one."""


@dataclass
class DiffSection:
    """The part of a diff that is about one file."""

    old_path: str | None = None
    new_path: str | None = None
    old_id: str | None = None
    new_id: str | None = None
    is_binary: bool = False
    is_submodule: bool = False
    is_copy: bool = False
    hunks: list[DiffHunk] = field(default_factory=list)


def read_diff(data: bytes) -> list[DiffSection]:
    reader = _Reader(_as_git_wrote_it(data))
    blocks = reader.blocks()
    if not blocks and any(map(bytes.strip, reader.lines)):
        raise InputError("The input is not a diff.", _FIX)
    return blocks


def _as_git_wrote_it(data: bytes) -> bytes:
    """Undo what a terminal or a Windows shell does to it."""
    data = as_utf8(data)
    header = _FIRST_HEADER.search(data)
    if header and header[1]:
        data = re.sub(_COLOUR, b"", data)
    return data.replace(b"\r\n", b"\n") if header and header[0].endswith(b"\r") else data


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.lines = data.removesuffix(b"\n").split(b"\n")
        self._at = 0

    def blocks(self) -> list[DiffSection]:
        blocks = []
        while self._at < len(self.lines):
            line = self._peek()
            if line.startswith(b"diff --git "):
                blocks.append(self._git_block())
            elif line.startswith((b"--- ", b"+++ ")):
                old, new = self._names()
                path = without_prefix(new or old or "")
                blocks.append(self._with_hunks(DiffSection(old and path, new and path)))
            elif line.startswith(_UNJUDGEABLE):
                raise self._error("shows an unmerged or one-sided file, which has no single before and after")
            elif line.startswith(b"@@ -"):
                raise self._error("starts a hunk that has no file header")
            else:
                blocks += _block_in_one_line(self._take())
        return blocks

    def _peek(self, ahead: int = 0) -> bytes:
        return self.lines[self._at + ahead] if self._at + ahead < len(self.lines) else b""

    def _take(self) -> bytes:
        self._at += 1
        return self._peek(-1)

    def _error(self, what: str) -> InputError:
        return InputError(f"Line {min(self._at + 1, len(self.lines))} of the diff {what}.", _FIX)

    def _names(self) -> tuple[str | None, str | None]:
        if not (self._peek().startswith(b"--- ") and self._peek(1).startswith(b"+++ ")):
            raise self._error("is half of a `---` and `+++` pair")
        old, new = (name if (name := read_path(self._take()[4:])) != NO_FILE else None for _ in range(2))
        if not (old or new):
            raise self._error("follows a header that names no file")
        return old, new

    def _git_block(self) -> DiffSection:
        names, headers, block = self._take().removeprefix(b"diff --git "), {}, DiffSection()
        while header := re.match(
            rb"(?:(?:rename|copy) (?:from|to)|[\w ]+ mode|(?:dis)?similarity|index) ", self._peek()
        ):
            headers[header[0].strip().decode()] = self._take()[header.end() :]
        if ids := _INDEX.match(b"index " + headers.get("index", b"")):
            block.old_id, block.new_id = (
                each.decode() if each.strip(b"0") else None for each in ids.group(1, 2)
            )
        block.is_submodule = any(
            value.split()[-1:] == [b"160000"]
            for key, value in headers.items()
            if key.endswith(("mode", "index"))
        )
        has_old, has_new, new_name = "new file mode" not in headers, "deleted file mode" not in headers, None
        if self._peek().startswith((b"--- ", b"+++ ")):
            old_name, new_name = self._names()
            has_old, has_new = has_old and old_name is not None, has_new and new_name is not None
        elif self._peek().startswith((b"Binary files ", b"GIT binary patch")):
            block.is_binary = bool(self._take())
        verb = "copy" if "copy to" in headers else "rename"
        if f"{verb} from" in headers and f"{verb} to" in headers:
            block.old_path, block.new_path = (read_path(headers[f"{verb} {end}"]) for end in ("from", "to"))
            block.is_copy = verb == "copy"
        elif path := path_in_git_header(names, new_name) or without_prefix(new_name or ""):
            block.old_path, block.new_path = path if has_old else None, path if has_new else None
        if not (block.old_path or block.new_path):
            raise self._error("follows a header that names no file")
        return self._with_hunks(block)

    def _with_hunks(self, block: DiffSection) -> DiffSection:
        while self._peek().startswith(b"@@"):
            block.hunks.append(self._hunk())
        following = self._peek()
        is_signature_or_header = following in (b"-- ", b"--") or following.startswith(b"--- ")
        if following.startswith((b"+", b"-", b" ")) and following.strip() and not is_signature_or_header:
            raise self._error("does not fit the counts of its hunk")
        return block

    def _hunk(self) -> DiffHunk:
        header = _HUNK.match(self._peek())
        if header is None:
            raise self._error("is not a hunk header")
        old, new = int(header[2] or 1), int(header[4] or 1)
        hunk = DiffHunk(int(header[1]) - bool(old), int(header[3]) - bool(new))
        self._at += 1
        while old or new:
            if self._at == len(self.lines):
                raise self._error("ends in the middle of a hunk")
            line = self._peek() or b" "
            old, new = old - (line[0] in b" -"), new - (line[0] in b" +")
            if line[0] not in b" +-" or min(old, new) < 0:
                raise self._error("does not fit the counts of its hunk")
            is_unended = self._peek(1).startswith(b"\\")
            hunk.lines.append(line if is_unended else line + b"\n")
            self._at += 1 + is_unended
        return hunk


def _block_in_one_line(line: bytes) -> list[DiffSection]:
    if submodule := _SUBMODULE.match(line):
        path = read_path(submodule[1])
        is_new, is_gone = line.endswith(b"(new submodule)"), line.endswith(b"(submodule deleted)")
        return [DiffSection(None if is_new else path, None if is_gone else path, is_submodule=True)]
    if binary := _BINARY.match(line):
        old, new = (read_path(name) for name in binary.groups())
        path = without_prefix(old if new == NO_FILE else new)
        return [
            DiffSection(None if old == NO_FILE else path, None if new == NO_FILE else path, is_binary=True)
        ]
    return []
