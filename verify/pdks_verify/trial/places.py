"""Check where a claim points, and name that spot so that the name survives edits elsewhere."""

from typing import Literal

from pdks_core.digest import digest
from pdks_core.files import tree_path
from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line, squash, well_formed
from pdks_verify.cases import Place
from pdks_verify.claims import Claim
from pdks_verify.syntax.outline import Outline
from pdks_verify.trial.quotes import find_quote, quotable
from pdks_verify.verdict import Excerpt

_CONTEXT = 2
_WIDEST_LINE = 300


def resolve_path(snapshot: Snapshot, written: str) -> str | None:
    """Return the file of either side that is meant, even by an absolute path or one from a diff."""
    if written in snapshot.head or written in snapshot.base:
        return written
    path = tree_path(written.removeprefix(f"{snapshot.repository.root}/")) or ""
    for candidate in (path, path.removeprefix("b/"), path.removeprefix("a/")):
        if candidate in snapshot.head or candidate in snapshot.base:
            return candidate
    return next((change.path for change in snapshot.changes if well_formed(change.path) == written), None)


def locate(snapshot: Snapshot, claim: Claim) -> tuple[Place | None, str]:
    """Return the place that the claim points at, and what it got wrong about that place."""
    found = resolve_path(snapshot, claim.path)
    if found is None:
        return None, f"{claim.path} is not a file of base or head"
    path = snapshot.head_path(found)
    file = quotable(snapshot.head if path in snapshot.head else snapshot.base, path)
    change = snapshot.change_at(path)
    line, problem = claim.line, ""
    if claim.quote.strip():
        spots = [lines.start for lines in find_quote(file, claim.quote)]
        spots = spots or [
            hunk.new_start
            for hunk in (change.hunks if change else ())
            if squash(claim.quote) in squash(" ".join(hunk.removed))
        ]
        if spots:
            line = min(max(len(file.lines), 1), min(spots, key=lambda spot: abs(spot - claim.line)))
        else:
            problem = f"the quoted line is not in {path}"
    if not 0 <= line <= max(len(file.lines), 1) and file.lines:
        line, problem = (
            change.hunks[0].new_start if change and change.hunks else 1,
            f"{path} has no line {line}",
        )
    return place_at(snapshot, path, line), problem


def place_at(snapshot: Snapshot, path: str, line: int, side: Literal["base", "head"] = "head") -> Place:
    side = side if path in snapshot.head else "base"
    tree = snapshot.head if side == "head" else snapshot.base
    file = quotable(tree, path)
    line = max(1, min(line, len(file.lines)))
    symbol = file.symbol_at(line)
    scope = symbol.lines if symbol else file.all_lines
    text = squash(file.source(range(line, line + 1)))
    earlier_twins = sum(squash(file.lines[number - 1]) == text for number in range(scope.start, line))
    name = symbol.qualified if symbol else ""
    code = squash(file.source(scope)) if symbol else _paragraph(file, line)
    first = max(1, line - _CONTEXT)
    shown = (row[:_WIDEST_LINE] for row in file.lines[first - 1 : line + _CONTEXT])
    return Place(
        path,
        line,
        name,
        anchor=digest(path, name, text, earlier_twins),
        code_hash=digest(code if file.lines or path not in tree else tree.entries[path].id),
        excerpt=Excerpt(start=first, lines=tuple(shown), side=side),
    )


def nowhere(claim: Claim) -> Place:
    anchor = digest(claim.path, claim.line)
    return Place(one_line(claim.path), claim.line, "", anchor, anchor, Excerpt())


def paragraph_at(file: Outline, line: int) -> range:
    first, last = line, line
    while first > 1 and file.lines[first - 2].strip():
        first -= 1
    while last < len(file.lines) and file.lines[last].strip():
        last += 1
    return range(first, last + 1)


def _paragraph(file: Outline, line: int) -> str:
    return squash(file.source(paragraph_at(file, line)))
