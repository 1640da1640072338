"""Read the Markdown files of a git tree, whatever the working tree holds."""

from pdks_core.git.objects import LARGEST_TEXT, Tree
from pdks_core.text import well_formed
from pdks_memory.documents import corpus
from pdks_memory.documents.source import Documents
from pdks_memory.settings import MemorySettings


class CommittedDocuments(Documents):
    """The documents of one git tree, as a source for the index."""

    def __init__(self, tree: Tree, settings: MemorySettings) -> None:
        super().__init__(tree.store.repository.root, settings)
        self._store = tree.store
        files = {path: it.id for path, it in tree.entries.items() if it.is_file}
        self._blobs = {
            well_formed(path.removesuffix(".md")): files[path]
            for path in corpus.among(list(files), settings)
            if tree.size(path) <= LARGEST_TEXT
        }

    def stamps(self) -> dict[str, str]:
        return self._blobs

    def content(self, record_id: str) -> bytes | None:
        return self._store.read_blob(self._blobs[record_id])
