"""Take the line that `pdks init` added out of .gitignore."""

from contextlib import suppress
from pathlib import Path

from pdks_core.git.repository import GitError, Repository
from pdks_core.state import STATE_FOLDER
from polydeukes.setup.scaffold import write_all

_NAME, _LINE = ".gitignore", f"{STATE_FOLDER}/"


def remove_ignore_line(root: Path) -> list[str]:
    """Return a line about it. It stays while the folder does."""
    path = root / _NAME
    lines = path.read_bytes().splitlines(keepends=True) if path.is_file() else []
    others = [line for line in lines if line.rstrip(b"\r\n") != _LINE.encode()]
    if others == lines or (root / STATE_FOLDER).exists():
        return []
    rest, earlier = b"".join(others), _before_our_line(root)
    # Only the history tells an empty file from none, or that the last line had no end.
    if earlier is not None and earlier.rstrip(b"\r\n") == rest.rstrip(b"\r\n"):
        write_all({path: earlier})
    elif rest or path.is_symlink():
        write_all({path: rest})
    else:
        write_all({path: None})
        return [f"removed {_NAME}"]
    return [f"updated {_NAME} (took {_LINE} out of it)"]


def _before_our_line(root: Path) -> bytes | None:
    """Return the file as it was last committed without our line; None if it never was."""
    with suppress(GitError):
        repository = Repository.discover(root)
        name = (root.resolve() / _NAME).relative_to(repository.root).as_posix()
        committed = repository.run("cat-file", "blob", f"HEAD:{name}")
        if _LINE.encode() not in committed:
            return committed
        adding = repository.ask("log", "-1", "--format=%H", f"-S{_LINE}", "--", name)
        return repository.run("cat-file", "blob", f"{adding}^:{name}")
    return None
