"""List the files that may be documents, by asking git or by following the config's patterns."""

import os
import re
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.git.repository import GitError, Repository, fields
from pdks_core.state import LESSONS_FOLDER
from pdks_memory.documents.formats import may_be_a_document
from pdks_memory.lessons.folder import is_lesson, lesson_files


def on_disk(
    root: Path, include: list[str] | None, exclude: list[str]
) -> tuple[dict[str, list[str]], list[str] | None]:
    """Return the `paths` and the `unmatched` patterns, and then what must change for either to change."""
    unmatched = []
    if include:
        reached = {pattern: _documents(_reached(root, pattern), include) for pattern in include}
        paths = [path for found in reached.values() for path in found]
        unmatched = [pattern for pattern, found in reached.items() if not found]
        watched = _folders_searched(root, include)
    else:
        tracked, watched = _tracked(root)
        paths = _documents(tracked, include)
    paths = _without(sorted({*paths, *lesson_files(str(root))}), exclude)
    return {"paths": paths, "unmatched": unmatched}, watched and [*watched, str(root / LESSONS_FOLDER)]


def among(paths: list[str], include: list[str] | None, exclude: list[str]) -> list[str]:
    """Return those in a list of files that need not be on disk."""
    paths = sorted(_documents(paths, include))
    not_included = set(_without(paths, include)) if include else set()
    return _without([path for path in paths if path not in not_included or is_lesson(path)], exclude)


def _documents(paths: list[str], include: list[str] | None) -> list[str]:
    return [path for path in paths if may_be_a_document(path, is_included=bool(include))]


def _tracked(root: Path) -> tuple[list[str], list[str] | None]:
    try:
        repository = Repository.discover(root)
    except GitError as error:
        fix = "Run pdks inside a checkout, or name the documents in the config's `memory.include`."
        raise PdksError(error.cause, fix) from None
    inside = Path(os.path.relpath(root.resolve(), repository.root.resolve())).as_posix()
    paths = fields(repository.run("ls-files", "-z", "--", inside))
    watched = [str(repository.git_dir / "index"), str(root / ".git" / "index")]
    return paths if inside == "." else [path[len(inside) + 1 :] for path in paths], watched


def _reached(root: Path, pattern: str) -> list[str]:
    found = _glob(root, [_with_subtree(root, pattern)], only_files=True)
    return [os.path.normpath(path).replace(os.sep, "/") for path in found]


def _folders_searched(root: Path, patterns: list[str]) -> list[str] | None:
    """Return each folder whose entries the patterns look at, or None if a `/` in braces hides them."""
    if any(re.search(r"\{[^}]*/", pattern) for pattern in patterns):
        return None
    split = (_with_subtree(root, pattern).rstrip("/").split("/") for pattern in patterns)
    starts = ["/".join(parts[: count + 1]) + "/" for parts in split for count in range(len(parts))]
    return [str(root / folder) for folder in {".", *_glob(root, starts, only_files=False)}]


def _with_subtree(root: Path, pattern: str) -> str:
    return f"{pattern}/**" if os.path.isdir(root / pattern) else pattern


def _glob(root: Path, patterns: list[str], *, only_files: bool) -> list[str]:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | (glob.NODIR if only_files else 0)
    return glob.glob(patterns, root_dir=root, flags=flags, limit=0)


def _without(paths: list[str], patterns: list[str]) -> list[str]:
    if not patterns:
        return paths
    from wcmatch import glob

    bare = [pattern.removeprefix("./").rstrip("/") for pattern in patterns]
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB
    subtrees = glob.compile([f"{pattern}/**" for pattern in bare], flags=flags, limit=0)
    return [path for path in paths if not subtrees.match(f"{path}/")]
