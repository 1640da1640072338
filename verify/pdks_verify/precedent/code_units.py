"""Know a function or a paragraph again by its hash, wherever it now stands."""

from collections.abc import Collection, Iterable, Iterator

from pdks_core.snapshot import Snapshot
from pdks_core.text import squash, well_formed
from pdks_verify.cases import Place
from pdks_verify.protocols import PriorRuns
from pdks_verify.reconcile.advice import short_hash
from pdks_verify.reconcile.merging import id_at
from pdks_verify.trial.places import place_at
from pdks_verify.trial.quotes import quotable
from pdks_verify.verdict import Dismissal, Finding


def hashes_of_read_code(snapshot: Snapshot, read: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Return the hashes of the functions and paragraphs in each file that a model read.

    Git keeps no tree of uncommitted work, so these are how the next run tells what was edited since.
    """
    return {
        well_formed(change.path): tuple(sorted({short_hash(it) for it in _units(snapshot, change.path)}))
        for change in snapshot.changes
        if change.path in read
    }


def followed(snapshot: Snapshot, dismissals: Iterable[Dismissal], past: PriorRuns) -> Iterator[Dismissal]:
    """Yield each dismissal with its finding's file, and again for each place that its code moved to."""
    for dismissal in dismissals:
        finding = past.dismissed.get(dismissal)
        yield dismissal.model_copy(update={"path": finding.path}) if finding else dismissal
        for place in _moved_to(snapshot, finding) if finding else ():
            was_first = dismissal.finding == id_at(dismissal.anchor)
            renamed = {"finding": id_at(place.anchor)} if was_first else {}
            yield dismissal.model_copy(update={"path": place.path, "anchor": place.anchor, **renamed})


def _moved_to(snapshot: Snapshot, finding: Finding) -> Iterator[Place]:
    """Yield the places that the finding's code has moved to.

    A copy is not a move: what excused the original need not excuse it.
    """
    head, line = snapshot.head, finding.excerpt.line(finding.line)
    if finding.path in head and (not finding.symbol or quotable(head, finding.path).find(finding.symbol)):
        return
    for path in (change.new_path for change in snapshot.changes if change.new_path):
        rows = enumerate(map(squash, quotable(head, path).lines), 1)
        # An excerpt holds only the start of a long line.
        for number in (number for number, row in rows if line and row.startswith(line)):
            if (place := place_at(snapshot, path, number)).code_hash == finding.code_hash:
                yield place


def _units(snapshot: Snapshot, path: str) -> Iterator[Place]:
    file = quotable(snapshot.head, path)
    paragraphs = (
        n for n, text in enumerate(file.lines, 1) if text.strip() and not file.source(range(n - 1, n)).strip()
    )
    outside = (line for line in paragraphs if file.symbol_at(line) is None)
    starts = {*(symbol.lines.start for symbol in file.symbols), *outside}
    return (place_at(snapshot, path, line) for line in starts)
