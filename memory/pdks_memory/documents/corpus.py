"""Find which files are documents, and whether each may have changed."""

import hashlib
import os
import re
import stat
import time
from functools import cache
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.git.repository import GitError, Repository, fields
from pdks_memory.lessons.folder import is_lesson, lesson_files
from pdks_memory.settings import MemorySettings

# A file this young can change again without its times moving, on the coarsest file systems.
_UNSETTLED_NANOSECONDS = 2_000_000_000
_OUR_SKILL = re.compile(r"(^|/)\.(claude|agents|grok)/skills/(pdks-[\w-]+|discipline-draft)/SKILL\.md$")


def markdown_paths(root: Path, settings: MemorySettings) -> list[str]:
    found = _reached(root, settings.include) if settings.include else _tracked(root)
    paths = sorted({path for path in (*found, *lesson_files(str(root))) if _is_a_record(path)})
    if settings.exclude:
        paths = _without(paths, settings.exclude)
    real_root = root.resolve()
    is_inside = cache(lambda folder: os.path.realpath(real_root / folder) == str(real_root / folder))
    return [path for path in paths if is_inside(path.rpartition("/")[0])]


def among(paths: list[str], settings: MemorySettings) -> list[str]:
    """Return the documents in a list of files that need not be on disk."""
    paths = sorted(path for path in paths if _is_a_record(path))
    if settings.include:
        not_included = set(_without(paths, settings.include))
        paths = [path for path in paths if path not in not_included or is_lesson(path)]
    return _without(paths, settings.exclude) if settings.exclude else paths


def _is_a_record(path: str) -> bool:
    """Return False for the skills that `pdks init` and adapters install: they are not about the project."""
    return path.endswith(".md") and not _OUR_SKILL.search(path)


def stamps_of(root: Path, paths: list[str]) -> dict[str, str]:
    """Return a stamp for each regular file among `paths`."""
    stamps, prefix, settled = {}, f"{root}/", time.time_ns() - _UNSETTLED_NANOSECONDS
    for path in paths:
        try:
            found = os.lstat(prefix + path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise _unreadable(path, error) from None
        if not stat.S_ISREG(found.st_mode):
            continue
        if found.st_mtime_ns < settled and found.st_ctime_ns < settled:
            stamps[path] = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
        elif (content := read(root, path)) is not None:
            stamps[path] = hashlib.sha256(content).hexdigest()
    return stamps


def read(root: Path, path: str) -> bytes | None:
    try:
        return (root / path).read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: str, error: OSError) -> PdksError:
    return PdksError(f"Cannot read {path}: {error.strerror}.", "Allow it, or add it to `memory.exclude`.")


def _tracked(root: Path) -> list[str]:
    try:
        repository = Repository.discover(root)
    except GitError as error:
        fix = "Run pdks inside a checkout, or name the documents in the config's `memory.include`."
        raise PdksError(error.cause, fix) from None
    inside = Path(os.path.relpath(root.resolve(), repository.root.resolve())).as_posix()
    paths = fields(repository.run("ls-files", "-z", "--", inside))
    return paths if inside == "." else [path[len(inside) + 1 :] for path in paths]


def _reached(root: Path, patterns: list[str]) -> list[str]:
    from wcmatch import glob

    patterns = [f"{pattern}/**" if os.path.isdir(root / pattern) else pattern for pattern in patterns]
    found = glob.iglob(patterns, root_dir=root, flags=glob.GLOBSTAR | glob.BRACE | glob.NODIR, limit=0)
    return [os.path.normpath(path).replace(os.sep, "/") for path in found]


def _without(paths: list[str], patterns: list[str]) -> list[str]:
    from wcmatch import glob

    bare = [pattern.removeprefix("./").rstrip("/") for pattern in patterns]
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB
    subtrees = glob.compile([f"{pattern}/**" for pattern in bare], flags=flags, limit=0)
    return [path for path in paths if not subtrees.match(f"{path}/")]
