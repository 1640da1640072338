"""Read the documents of a git tree, whatever the working tree holds."""

from pdks_core.git.objects import LARGEST_TEXT, Tree
from pdks_memory.documents import formats, listing
from pdks_memory.documents.source import Documents
from pdks_memory.settings import MemorySettings


class CommittedDocuments(Documents):
    """The documents of one git tree, as a source for the index."""

    def __init__(self, tree: Tree, settings: MemorySettings) -> None:
        super().__init__(tree.store.repository.root, settings)
        self._store = tree.store
        files = {path: it.id for path, it in tree.entries.items() if it.is_file}
        paths = listing.among(list(files), settings.include, settings.exclude)
        self._blobs = {path: files[path] for path in paths if tree.size(path) <= LARGEST_TEXT}
        self._paths = formats.by_id(self._blobs)

    def stamps(self) -> dict[str, str]:
        return {name: f"{self._blobs[path]} {path!a}" for name, path in self._paths.items()}

    def _read(self, path: str) -> bytes | None:
        return self._store.read_blob(self._blobs[path])
