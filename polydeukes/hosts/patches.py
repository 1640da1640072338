"""Codex's `apply_patch` text."""

from __future__ import annotations

_HEADERS = {"*** Add File:": "add", "*** Update File:": "update", "*** Delete File:": "delete"}
_MOVE, _END_OF_FILE = "*** Move to:", "*** End of File"
_PLAIN = str.maketrans(
    "\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u201f\u2010\u2011\u2012\u2013\u2014\u2015\u2212\xa0",
    "''''\"\"\"\"------- ",
)


class Hunk:
    def __init__(self, anchor: str = "") -> None:
        self.anchor = anchor
        self.lines: list[str] = []
        """Each with its mark."""
        self.at_end = False

    def side(self, marks: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in marks]


class FilePatch:
    def __init__(self, verb: str, path: str) -> None:
        self.verb = verb
        self.path = path
        self.moved_to: str | None = None
        self.hunks = [Hunk()]

    def own_lines(self, mark: str) -> str:
        return "".join(f"{line}\n" for hunk in self.hunks for line in hunk.side(mark))

    def applied_to(self, text: str) -> str | None:
        """None if a hunk does not fit."""
        newline = "\r\n" if "\r\n" in text else "\n"
        lines, position = text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else [], 0
        appended: list[str] = []
        for hunk in self.hunks:
            if hunk.anchor:
                position = _find(lines, [hunk.anchor], position, at_end=False) + 1
                if not position:
                    return None
            old, new = hunk.side(" -"), hunk.side(" +")
            if old[-1:] == [""] and _find(lines, old, position, at_end=hunk.at_end) < 0:
                old, new = old[:-1], new[: -1 if new[-1:] == [""] else None]
            if not old:
                appended += new
                continue
            start = _find(lines, old, position, at_end=hunk.at_end)
            if start < 0:
                return None
            lines[start : start + len(old)] = new
            position = start + len(new)
        return "".join(line + newline for line in lines + appended)


def read_patch(text: str) -> list[FilePatch]:
    files: list[FilePatch] = []
    for line in text.replace("\r\n", "\n").rstrip().split("\n"):
        bare = line.strip()
        # Codex forgives blanks around a header. In doubt it is one, so that no file goes unjudged.
        if header := next((header for header in _HEADERS if bare.startswith(header)), None):
            files.append(FilePatch(_HEADERS[header], bare.removeprefix(header).strip()))
        elif line.rstrip() == "*** End Patch" or not files:
            continue
        elif bare.startswith(_MOVE):
            files[-1].moved_to = bare.removeprefix(_MOVE).strip()
        elif line.startswith("@@"):
            files[-1].hunks.append(Hunk(line[2:].strip()))
        elif bare == _END_OF_FILE:
            files[-1].hunks[-1].at_end = True
        elif line[:1] in " +-":
            files[-1].hunks[-1].lines.append(line or " ")
    return files


def _find(lines: list[str], wanted: list[str], start: int, *, at_end: bool) -> int:
    """The first match, by the strictest reading that has one; else -1."""
    last = len(lines) - len(wanted)
    places = [last] if at_end and last >= 0 else range(start, last + 1)
    for reading in (str, str.rstrip, str.strip, lambda line: line.strip().translate(_PLAIN)):
        have, want = list(map(reading, lines)), list(map(reading, wanted))
        for at in places:
            if have[at] == want[0] and have[at : at + len(want)] == want:
                return at
    return -1
