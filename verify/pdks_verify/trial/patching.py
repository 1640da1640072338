"""Put a repair's lines into a file's content, and leave every other byte as it is. No I/O."""

import re
from collections.abc import Sequence
from contextlib import suppress

from pdks_core.text import BOM, decode_verbatim, normalised, split_lines, without_bom
from pdks_verify.verdict import FixHunk


class PatchError(Exception):
    """Says, as a clause, why the lines cannot be put in."""


def patched_text(text: str, hunks: Sequence[FixHunk]) -> str:
    """Return the text with the hunks applied. New lines end as those that they replace."""
    lines, end_of_last = re.findall(r"[^\n]*\n|[^\n]+", without_bom(text)), 1
    for hunk in sorted(hunks, key=lambda hunk: hunk.line):
        if hunk.line < end_of_last or not _stands_at(hunk.old, lines, hunk.line):
            raise PatchError(f"line {hunk.line} is not the one that the repair replaces")
        end_of_last = _end(hunk)
    usual = _ending(lines[0]) if lines else ""
    for hunk in sorted(hunks, key=lambda hunk: -hunk.line):
        ending = _ending(lines[hunk.line - 1]) or usual or "\n"
        lines[hunk.line - 1 : _end(hunk) - 1] = [line + ending for line in hunk.new]
    patched = "".join(lines)
    patched = patched if text.endswith("\n") else patched.removesuffix(_ending(patched))
    return BOM + patched if text.startswith(BOM) else patched


def patched_file(data: bytes, hunks: Sequence[FixHunk], encoding: str | None = None) -> bytes:
    """Return a working file with the hunks applied. `encoding` is the one that git was told, if any."""
    text, codec = _decoded(data, encoding)
    lines = split_lines(normalised(text))
    patched = patched_text(text, [_found_in(lines, hunk) for hunk in hunks])
    try:
        return patched.encode(codec)
    except UnicodeEncodeError as error:
        raise PatchError(f"its encoding, {codec}, has no {patched[error.start]!a}") from None


def after(earlier: Sequence[FixHunk], hunks: Sequence[FixHunk]) -> list[FixHunk] | None:
    """Return the hunks that are still to do once `earlier` are applied, renumbered. None if they collide."""
    moved = []
    for hunk in (hunk for hunk in hunks if hunk not in earlier):
        if any(other.line < _end(hunk) and hunk.line < _end(other) for other in earlier):
            return None
        shift = sum(len(other.new) - len(other.old) for other in earlier if other.line < hunk.line)
        moved.append(hunk.model_copy(update={"line": hunk.line + shift}))
    return moved


def _decoded(data: bytes, named: str | None) -> tuple[str, str]:
    """Return the text with its byte order mark, and a codec that gives the same bytes back."""
    found = decode_verbatim(data)
    for name in filter(None, (named and named.lower().removesuffix("-bom"), found and found[1])):
        # Without a byte order in its name, a codec writes this machine's.
        for codec in (f"{name}-le", f"{name}-be", name.removesuffix("-sig")):
            with suppress(LookupError, UnicodeError):
                text = data.decode(codec)
                is_right_order = codec == name or name == "utf-8-sig" or text.startswith(BOM)
                if is_right_order and text.encode(codec) == data:
                    return text, codec
    raise PatchError("it is not text in an encoding that can be written back")


def _found_in(lines: list[str], hunk: FixHunk) -> FixHunk:
    """Follow a hunk's lines to their only place, where a git filter has added or removed others."""
    if _stands_at(hunk.old, lines, hunk.line):
        return hunk
    places = [line for line in range(1, len(lines) + 1) if _stands_at(hunk.old, lines, line)]
    if len(places) != 1:
        raise PatchError(f"a git filter rewrites line {hunk.line}")
    return hunk.model_copy(update={"line": places[0]})


def _stands_at(old: tuple[str, ...], lines: list[str], line: int) -> bool:
    there = lines[line - 1 : line - 1 + len(old)]
    return bool(old) and tuple(each.removesuffix(_ending(each)) for each in there) == old


def _end(hunk: FixHunk) -> int:
    return hunk.line + len(hunk.old)


def _ending(text: str) -> str:
    return next(filter(text.endswith, ("\r\n", "\n")), "")
