"""The kinds of precedent, and how a record names the code that it is about."""

from collections.abc import Iterable

from pdks_memory.documents.source import DOCUMENT
from pdks_memory.records import Fact

DISMISSAL, FINDING, COMMIT = "dismissal", "finding", "commit"
KINDS = (DISMISSAL, FINDING, COMMIT, DOCUMENT)
TOUCHES = "touches"


def touches(path: str, symbols: Iterable[str]) -> Fact:
    return Fact(TOUCHES, path, detail=" ".join(symbols))
