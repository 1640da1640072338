"""Ask git what became of files that are no longer there."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from pdks_core.git.repository import GitError, Repository, fields
from pdks_core.git.revisions import find_commit

_MOST_STEPS = 20


def renames_of(root: str, missing: Collection[str]) -> dict[str, str]:
    """Return the present name of each missing file that was renamed, in commits or in the working tree."""
    try:
        repository = Repository.discover(Path(root))
        folder = "".join(f"{it}/" for it in Path(root).resolve().relative_to(repository.root.resolve()).parts)
        trail = _Trail(repository)
        found = {file: trail.end_of(folder + file) for file in missing if _may_be_tracked(file)}
    except GitError:
        return {}
    return {old: new.removeprefix(folder) for old, new in found.items() if new and new.startswith(folder)}


def renames_up_to(repository: Repository, commit: str, missing: Collection[str]) -> dict[str, str]:
    """Return the name in this commit of each file that it lacks and that was renamed before it."""
    trail = _Trail(repository)
    found = {file: trail.name_in(commit, file) for file in missing if _may_be_tracked(file)}
    return {old: new for old, new in found.items() if new}


def _may_be_tracked(file: str) -> bool:
    return not (file.startswith(("/", "../")) or "\0" in file)


class _Trail:
    """Follows a path from rename to rename."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._renames_in = cache(self._read_renames)

    def end_of(self, path: str) -> str | None:
        for _ in range(_MOST_STEPS):
            if (self._repository.root / path).is_file():
                return path
            if self._repository.ask("ls-tree", "HEAD", "--", path):
                return self._renames_in(None).get(path)
            if not (path := self._next_name("HEAD", path)):
                break
        return None

    def name_in(self, commit: str, path: str) -> str | None:
        for _ in range(_MOST_STEPS):
            if not (path := self._next_name(commit, path)):
                break
            if self._repository.ask("ls-tree", commit, "--", path):
                return path
        return None

    def _next_name(self, tip: str, path: str) -> str:
        removal = self._repository.ask("rev-list", "-1", tip, "--", path)
        return self._renames_in(removal).get(path, "") if removal else ""

    def _read_renames(self, commit: str | None) -> dict[str, str]:
        """Return the renames that a commit made; with None, those that are not committed yet."""
        from pdks_core.git.objects import scratch_store
        from pdks_core.git.uncommitted import working_tree

        before = find_commit(self._repository, f"{commit}^" if commit else "HEAD")
        if before is None:
            return {}
        with scratch_store(self._repository) as store:
            after = commit or working_tree(store).tree.id
            listed = fields(
                store.git("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", before, after)
            )
        return dict(zip(listed[1::3], listed[2::3], strict=True))
