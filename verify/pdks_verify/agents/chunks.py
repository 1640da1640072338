"""Show a change to a model, in pieces that end where functions end. Every changed line is in exactly one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from pdks_core.change import FileChange
from pdks_core.digest import digest
from pdks_core.text import well_formed
from pdks_verify.syntax.outline import Outline

WIDEST_LINE = 2000
_CONTEXT = 4
_CHUNKS_PER_SECTION = 16


@dataclass(frozen=True)
class Size:
    """A limit on how much is shown at once."""

    lines: int
    characters: int


WHOLE = Size(700, 70_000)
CHUNK = Size(400, 40_000)
PAGE = Size(2000, 120_000)


@dataclass(frozen=True)
class ChunkLine:
    """One line of a change, as a model is shown it."""

    mark: str
    """`+`, `-` or a space."""
    line: int
    """In head; a removed line has the number of the line that follows it."""
    text: str

    def __str__(self) -> str:
        cut = " [line cut]" if len(self.text) > WIDEST_LINE else ""
        return f"{'' if self.mark == '-' else self.line:>5} {self.mark}{self.text[:WIDEST_LINE]}{cut}"


@dataclass(frozen=True)
class ChunkPiece:
    """The edits to one function, or to one stretch between functions."""

    change: FileChange
    symbol: str
    rows: tuple[ChunkLine, ...]

    @cached_property
    def characters(self) -> int:
        return 80 + sum(min(len(row.text), WIDEST_LINE) + 8 for row in self.rows)


def pieces_of(change: FileChange, base: Outline, head: Outline) -> Iterator[ChunkPiece]:
    if not change.hunks:
        yield ChunkPiece(change, "", ())
    symbols = {side: _symbols_by_line(file) for side, file in (("-", base), ("+", head))}
    placed = (
        (symbols["-" if row.mark == "-" else "+"].get(at, ""), row) for at, row in _rows(change, base, head)
    )
    for symbol, members in groupby(placed, key=lambda pair: pair[0]):
        rows = [row for _, row in members]
        if any(row.mark != " " for row in rows):
            yield from _within_limits(ChunkPiece(change, symbol, tuple(rows)))


def pack(pieces: Iterable[ChunkPiece], size: Size) -> list[list[ChunkPiece]]:
    """Pack the pieces into chunks of this size.

    A file is split between chunks only if no chunk could hold it.
    """
    files = [list(members) for _, members in groupby(pieces, key=lambda piece: piece.change.path)]
    return [chunk for section in _sections(files, size) for chunk in _filled(section, size)]


def _sections(files: list[list[ChunkPiece]], size: Size) -> list[list[list[ChunkPiece]]]:
    """Cut where names say so. Then an edit moves chunks, and spoils their cached replies, only nearby."""
    most = Size(_CHUNKS_PER_SECTION * size.lines, _CHUNKS_PER_SECTION * size.characters)
    if len(files) < 2 or fits([piece for of_file in files for piece in of_file], most):
        return [files]
    margin = max(1, len(files) // 8)
    cut = min(range(margin, len(files) - margin + 1), key=lambda at: digest(files[at][0].change.path))
    return [*_sections(files[:cut], size), *_sections(files[cut:], size)]


def _filled(files: list[list[ChunkPiece]], size: Size) -> list[list[ChunkPiece]]:
    chunks, room = list[list[ChunkPiece]](), size
    for of_file in files:
        for part in [of_file] if fits(of_file, size) else [[piece] for piece in of_file]:
            if not chunks or not fits(part, room):
                chunks, room = [*chunks, []], size
            chunks[-1] += part
            taken = _size_of(part)
            room = Size(room.lines - taken.lines, room.characters - taken.characters)
    return chunks


def fits(pieces: list[ChunkPiece], size: Size) -> bool:
    taken = _size_of(pieces)
    return taken.lines <= size.lines and taken.characters <= size.characters


def _size_of(pieces: list[ChunkPiece]) -> Size:
    return Size(sum(len(piece.rows) + 1 for piece in pieces), sum(piece.characters for piece in pieces))


def removals(pieces: Iterable[ChunkPiece]) -> list[ChunkPiece]:
    return [piece for piece in pieces if not piece.rows or any(row.mark == "-" for row in piece.rows)]


def headlines(pieces: Iterable[ChunkPiece]) -> list[ChunkPiece]:
    """Return each changed symbol by its name and its first changed lines."""

    def first(rows: tuple[ChunkLine, ...], mark: str) -> list[ChunkLine]:
        return [row for row in rows if row.mark == mark and row.text.strip()][:1]

    return [ChunkPiece(p.change, p.symbol, (*first(p.rows, "-"), *first(p.rows, "+"))) for p in pieces]


def render(pieces: Iterable[ChunkPiece]) -> str:
    lines = []
    for change, members in groupby(pieces, key=lambda piece: piece.change):
        origin = f" from {change.old_path!r}" if change.status == "renamed" else ""
        lines.append(
            f"=== {change.path if change.path.isprintable() else repr(change.path)} ({change.status}{origin})"
        )
        for piece in members:
            last = None
            for row in piece.rows:
                if last is None or row.line > last + 1:
                    lines.append(f"@@ {piece.symbol}".rstrip())
                lines.append(str(row))
                last = row.line - (row.mark == "-")
    return well_formed("\n".join(lines))


def _rows(change: FileChange, base: Outline, head: Outline) -> Iterator[tuple[int, ChunkLine]]:
    """Yield the lines to show, each with its number on its own side."""
    shown = 0
    for number, hunk in enumerate(change.hunks):
        for line in range(max(shown + 1, hunk.new_start - _CONTEXT), hunk.new_start):
            yield line, ChunkLine(" ", line, head.lines[line - 1])
        yield from ((line, ChunkLine("-", hunk.new_start, base.lines[line - 1])) for line in hunk.old_lines)
        yield from ((line, ChunkLine("+", line, head.lines[line - 1])) for line in hunk.new_lines)
        limit = change.hunks[number + 1].new_start if number + 1 < len(change.hunks) else len(head.lines) + 1
        shown = min(hunk.new_lines.stop + _CONTEXT, limit) - 1
        yield from (
            (line, ChunkLine(" ", line, head.lines[line - 1]))
            for line in range(hunk.new_lines.stop, shown + 1)
        )


def _symbols_by_line(file: Outline) -> dict[int, str]:
    found: dict[int, str] = {}
    function_ends = 0
    for symbol in file.symbols:
        if symbol.lines.stop > function_ends:
            found |= dict.fromkeys(symbol.lines, symbol.qualified)
            function_ends = symbol.lines.stop if symbol.is_function else function_ends
    return found


def _within_limits(piece: ChunkPiece) -> Iterator[ChunkPiece]:
    if fits([piece], CHUNK) or len(piece.rows) < 2:
        yield piece
        return
    middle = len(piece.rows) // 2
    for rows in (piece.rows[:middle], piece.rows[middle:]):
        yield from _within_limits(ChunkPiece(piece.change, piece.symbol, rows))
