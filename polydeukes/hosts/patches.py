"""Read and apply Codex's `apply_patch` text."""

from __future__ import annotations

import re

_HEADERS = {"*** Add File:": "add", "*** Update File:": "update", "*** Delete File:": "delete"}
_MOVE, _END_OF_FILE = "*** Move to:", "*** End of File"
_PLAIN = str.maketrans(
    "\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u201f\u2010\u2011\u2012\u2013\u2014\u2015\u2212\xa0\u202f\u205f\u3000"
    "\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a",
    "''''\"\"\"\"-------" + " " * 13,
)


class PatchHunk:
    """One run of changed lines in a patch."""

    def __init__(self, anchor: str = "") -> None:
        self.anchor = anchor
        self.lines: list[str] = []
        """Each with its mark."""
        self.at_end = False

    def side(self, marks: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in marks]


class FilePatch:
    """The part of a patch that is about one file."""

    def __init__(self, verb: str, path: str) -> None:
        self.verb = verb
        self.path = path
        self.moved_to: str | None = None
        self.hunks = [PatchHunk()]

    def own_lines(self, mark: str) -> str:
        return "".join(f"{line}\n" for hunk in self.hunks for line in hunk.side(mark))

    def applied_to(self, text: str) -> str | None:
        """Return the patched text, or None if a hunk does not fit."""
        parts = re.split("(\r\n|\r|\n)", text)
        lines, ends = parts[::2], [*parts[1::2], ""]
        lines, newline = lines if lines[-1] else lines[:-1], ends[0] or "\n"
        kept = [line + (end or newline) for line, end in zip(lines, ends, strict=False)]
        result, appended, done, position = [], [], 0, 0
        for hunk in self.hunks:
            if hunk.anchor and not (position := _find(lines, [hunk.anchor], position, at_end=False) + 1):
                return None
            marked = hunk.lines
            if marked[-1:] == [" "] and _find(lines, hunk.side(" -"), position, at_end=hunk.at_end) < 0:
                marked = marked[:-1]
            old = [line[1:] for line in marked if line[0] != "+"]
            if not old:
                appended += [line[1:] + newline for line in marked]
                continue
            position = _find(lines, old, position, at_end=hunk.at_end)
            if position < done:
                return None
            result += kept[done:position]
            for line in marked:
                result += {"+": [line[1:] + newline], " ": kept[position : position + 1], "-": []}[line[0]]
                position += line[0] != "+"
            done = position
        return "".join(result + kept[done:] + appended)


def read_patch(text: str) -> list[FilePatch]:
    files: list[FilePatch] = []
    for line in text.replace("\r\n", "\n").rstrip().split("\n"):
        # Codex forgives blanks around a header, except in an update, where a space marks context.
        bare = line.rstrip() if files and files[-1].verb == "update" else line.strip()
        if header := next((header for header in _HEADERS if bare.startswith(header)), None):
            files.append(FilePatch(_HEADERS[header], bare.removeprefix(header).strip()))
        elif line.rstrip() == "*** End Patch" or not files:
            continue
        elif bare.startswith(_MOVE):
            files[-1].moved_to = bare.removeprefix(_MOVE).strip()
        elif line.startswith("@@"):
            files[-1].hunks.append(PatchHunk(line[2:].strip()))
        elif bare == _END_OF_FILE:
            files[-1].hunks[-1].at_end = True
        elif line[:1] in " +-":
            files[-1].hunks[-1].lines.append(line or " ")
    return files


def _find(lines: list[str], wanted: list[str], start: int, *, at_end: bool) -> int:
    """Return the first match, by the strictest reading that has one; else -1."""
    last = len(lines) - len(wanted)
    places = [last] if at_end and last >= 0 else range(start, last + 1)
    for reading in (str, str.rstrip, str.strip, lambda line: line.strip().translate(_PLAIN)):
        have, want = list(map(reading, lines)), list(map(reading, wanted))
        for at in places:
            if have[at] == want[0] and have[at : at + len(want)] == want:
                return at
    return -1
