"""Present a set of changed files as the calls that the judge takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pdks_covenant.calls import STAGED_DELETE, STAGED_WRITE, FileEdit, JudgedCall, JudgeRequest
from pdks_covenant.workspace import LARGEST_TEXT, Workspace, text_in

Pair = tuple[str | None, str | None]


@dataclass(frozen=True)
class Versions:
    """A file's content before and after a change. A side that exists and is None could not be read."""

    old: bytes | None
    new: bytes | None
    line_numbers: dict[str, list[int]] | None = None


class ChangeSet(Workspace):
    """A workspace that gives files as a change leaves them."""

    def __init__(self, root: str, pairs: Sequence[Pair]) -> None:
        super().__init__(root)
        self.pairs = pairs
        """The old and the new path of each file."""
        self.partly_seen: list[str] = []
        self.too_large: list[str] = []

    def versions(self, index: int) -> Versions:
        raise NotImplementedError

    def before(self, path: str) -> bytes | None:
        """Return a file's earlier content, or None if it was absent or the change does not show it."""
        index = next((index for index, (old, _) in enumerate(self.pairs) if old == path), None)
        found = None if index is None else self.versions(index)
        return found.old if found and found.line_numbers is None else None

    def request(self) -> JudgeRequest:
        paths = [path for pair in self.pairs for path in dict.fromkeys(pair) if path]
        return JudgeRequest(self._calls(), changes=paths)

    def _calls(self) -> Iterator[JudgedCall]:
        for index, (old, new) in enumerate(self.pairs):
            versions = self.versions(index)
            if versions.line_numbers:
                self.partly_seen.append(new or old or "")
            if max(len(versions.old or b""), len(versions.new or b"")) > LARGEST_TEXT:
                self.too_large.append(new or old or "")
            for change in _changes(old, new, versions):
                name = STAGED_DELETE if change.kind == "delete" else STAGED_WRITE
                yield JudgedCall(name, {"file_path": change.path}, change)


def _changes(old: str | None, new: str | None, versions: Versions) -> list[FileEdit]:
    pre, post = text_in(versions.old), text_in(versions.new)

    def change(kind: str, path: str) -> FileEdit:
        if (pre if kind == "delete" else post) is None:
            return FileEdit.opaque(kind, path)
        # A file that was binary is new text throughout.
        made = FileEdit(
            kind, path, None if kind == "create" else pre or "", None if kind == "delete" else post
        )
        made.line_numbers = versions.line_numbers
        return made

    if old is None or new is None or old == new:
        return [change("create" if old is None else "delete" if new is None else "modify", new or old or "")]
    return FileEdit.renamed(change("delete", old), change("create", new))
