"""The kinds of precedent, and how a record names the code that it is about."""

from collections.abc import Iterable
from typing import Any

from pdks_memory.documents.source import DOCUMENT
from pdks_memory.records import Fact

DISMISSAL, FINDING, COMMIT = "dismissal", "finding", "commit"
INDEXED_KINDS = (DISMISSAL, FINDING, DOCUMENT)
TOUCHES = "touches"
LONGEST_PASSAGE = 600

Result = dict[str, Any]


def touches(path: str, symbols: Iterable[str]) -> Fact:
    return Fact(TOUCHES, path, detail=" ".join(symbols))
