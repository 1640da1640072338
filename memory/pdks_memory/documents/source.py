"""Offer the project's Markdown files to the index."""

from pathlib import Path
from sqlite3 import Connection

from pdks_core.digest import digest
from pdks_core.text import well_formed
from pdks_memory.documents import corpus
from pdks_memory.documents.names import DocumentNames, Place
from pdks_memory.records import IndexRecord
from pdks_memory.settings import MemorySettings

DOCUMENT = "document"


class Documents:
    """The documents of the working tree, as a source for the index."""

    kind = DOCUMENT

    def __init__(self, root: Path, settings: MemorySettings) -> None:
        self._root, self._settings = root, settings
        self._paths: dict[str, str] = {}
        self.rules = digest(settings.model_dump(include={"type_map", "ticket", "obligations", "supersedes"}))

    def stamps(self) -> dict[str, str]:
        stamps = corpus.stamps_of(self._root, corpus.markdown_paths(self._root, self._settings))
        self._paths = {well_formed(path.removesuffix(".md")): path for path in stamps}
        return {document: stamps[path] for document, path in self._paths.items()}

    def content(self, record_id: str) -> bytes | None:
        return corpus.read(self._root, self._paths[record_id])

    def parse(self, record_id: str, content: bytes) -> IndexRecord:
        # Here, so that a search with nothing to ingest does not load markdown-it.
        from pdks_memory.documents.parsing import parse_document

        return parse_document(record_id, content, self._settings)

    def resolve(self, db: Connection) -> None:
        documents = db.execute("SELECT key, id, ticket FROM document").fetchall()
        keys = {row["id"]: row["key"] for row in documents}
        anchors: dict[str, set[str]] = {document: set() for document in keys}
        for document, anchor in db.execute(
            "SELECT id, anchor FROM document JOIN section ON record = document.key"
        ):
            anchors[document].add(anchor)
        names = DocumentNames(anchors, {row["id"]: row["ticket"] for row in documents if row["ticket"]})
        moved = []
        for fact in db.execute(
            """SELECT id, fact.* FROM document JOIN fact ON record = document.key
            WHERE relation != 'obligation'"""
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
