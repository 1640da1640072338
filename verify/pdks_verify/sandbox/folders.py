"""Make throwaway folders."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pdks_core.files import remove_tree
from pdks_verify.sandbox.job import Places

_PREFIX = "pdks-scratch-"
_ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make one run's private folder. Those that killed runs left behind are cleared a day later."""
    for old in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if not old.is_symlink() and time.time() - old.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                remove_tree(old)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    try:
        yield folder
    finally:
        remove_tree(folder)


@contextmanager
def job_folders(scratch: Path, project_name: str) -> Iterator[Places]:
    """Make new folders for a job, as a test could have written to old ones. No name tells the side."""
    folder = Path(tempfile.mkdtemp(dir=scratch, prefix="job-"))
    places = Places(folder / "copy" / project_name, folder / "results", folder / "temp")
    try:
        for place in (places.project, places.results, places.temp):
            place.mkdir(parents=True)
        yield places
    finally:
        remove_tree(folder)
