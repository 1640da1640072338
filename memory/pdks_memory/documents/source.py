"""Offer the project's documents to the index."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

from pdks_core.text import as_utf8, well_formed
from pdks_memory.documents import corpus, formats
from pdks_memory.documents.corpus import LARGEST_DOCUMENT, CorpusSettings

if TYPE_CHECKING:
    from pdks_memory.records import IndexRecord

DOCUMENT = "document"


class Documents:
    """The documents of the working tree, as a source for the index."""

    kind = DOCUMENT

    def __init__(
        self, root: Path, settings: CorpusSettings, warn: Callable[[str], None] = lambda _: None
    ) -> None:
        self._root, self._settings, self._warn = root, settings, warn
        self._paths: dict[str, str] = {}
        self.rules = settings.rules

    def stamps(self) -> dict[str, str]:
        paths, unmatched = corpus.candidates(self._root, self._settings)
        for pattern in unmatched:
            self._warn(
                f"`{pattern}` in `memory.include` matches no document. Correct it, or remove `include` to "
                "read all that git tracks."
            )
        stamps = corpus.stamps_of(self._root, paths)
        self._paths = formats.by_id(stamps)
        return dict(zip(self._paths, stamps.values(), strict=True))

    def content(self, record_id: str) -> bytes | None:
        """Return the path and then the file, since `NEWS` keeps its id when it becomes `NEWS.md`."""
        from pdks_memory.documents.parsing import is_a_document

        path = self._paths[record_id]
        content = self._read(path)
        if content is None or not is_a_document(path, content, is_included=bool(self._settings.include)):
            return None
        if len(content) > LARGEST_DOCUMENT:
            self._warn(f"Only the first {LARGEST_DOCUMENT // 10**6} MB of {path} are indexed.")
            content = as_utf8(content)
            content = content.rpartition(b"\n")[0] or content
        return well_formed(path).encode() + b"\0" + content

    def parse(self, record_id: str, content: bytes) -> "IndexRecord":
        # Here, so that a search with nothing to ingest loads no parser.
        from pdks_memory.documents.parsing import parse_document

        path, _, content = content.partition(b"\0")
        return parse_document(record_id, path.decode(), content, self._settings.whole)

    def _read(self, path: str) -> bytes | None:
        return corpus.read(self._root, path)

    def resolve(self, db: Connection) -> None:
        from pdks_memory.documents.names import LABEL, DocumentNames, Place

        documents = db.execute("SELECT key, id, path, ticket FROM document").fetchall()
        keys = {row["id"]: row["key"] for row in documents}
        anchors: dict[str, set[str]] = {document: set() for document in keys}
        for document, anchor in db.execute(
            "SELECT id, anchor FROM document JOIN section ON record = document.key"
        ):
            anchors[document].add(anchor)
        labels: dict[str, dict[str, str]] = defaultdict(dict)
        for label, document, anchor in db.execute(
            "SELECT target, id, anchor FROM fact JOIN document ON record = document.key WHERE relation = ?",
            (LABEL,),
        ):
            labels[label][document] = anchor
        tickets = {row["id"]: row["ticket"] for row in documents if row["ticket"]}
        names = DocumentNames(anchors, tickets, {row["id"]: row["path"] for row in documents}, labels)
        moved = []
        for fact in db.execute(
            """SELECT id, fact.* FROM document JOIN fact ON record = document.key
            WHERE relation IN ('link', 'supersedes', 'superseded-by')"""
        ):
            place: Place | None
            if fact["relation"] == "link":
                place = names.link(fact["id"], fact["target"])
            else:
                other = names.other_document(fact["id"], fact["target"], fact["detail"])
                place = None if other is None else (other, None)
            end = (keys[place[0]], place[1]) if place else (None, None)
            if end != (fact["to_record"], fact["to_anchor"]):
                moved.append((*end, fact["key"]))
        db.executemany("UPDATE fact SET to_record = ?, to_anchor = ? WHERE key = ?", moved)
