"""Build results from what a runner left behind."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from pdks_core.files import read_regular_file
from pdks_core.text import shorten, well_formed, without_colour
from pdks_verify.runners.report import Compared, RecordedTest, Results
from pdks_verify.runners.runner import Finished

Frames = tuple[tuple[str, int], ...]

UNFINISHED = "The test did not finish: its process ended first"
_LARGEST_REPORT = 100_000_000
_LONGEST_MESSAGE = 500
_LONGEST_DETAIL = 3900
_MOST_FRAMES = 40
_WORST_FIRST = ("failed", "skipped", "passed")


def read_record(path: Path) -> str:
    """Return a result file's text, or "" if it is missing or lies behind a link."""
    data = None if path.parent.is_symlink() else read_regular_file(path, _LARGEST_REPORT)
    return (data or b"").decode(errors="replace")


def project_path(finished: Finished, path: str, folder: str = "") -> str | None:
    """Return a path, absolute or from `folder`, as one from the project's root; None if it lies outside."""
    root = finished.project.as_posix()
    relative = posixpath.relpath(posixpath.join(root, folder, path), root)
    return None if relative.split("/")[0] == ".." else "" if relative == "." else relative


def frames_in_project(finished: Finished, places: Iterable[tuple[str, str]], folder: str = "") -> Frames:
    """Return the frames that lie in the project, outermost first.

    `places` are paths and line numbers as stack traces print them, innermost first.
    """
    located = [(project_path(finished, path, folder), int(line)) for path, line in places]
    inside = dict.fromkeys((path, line) for path, line in located if path and path in finished.tree)
    return tuple(reversed(list(inside)[:_MOST_FRAMES]))


def failure(
    test: RecordedTest, message: str, detail: str = "", frames: Frames = (), compared: Compared | None = None
) -> RecordedTest:
    lines = [line.strip() for line in without_colour(well_formed(message)).splitlines() if line.strip()]
    fields = {
        "outcome": "failed",
        "message": " ".join(lines)[:_LONGEST_MESSAGE],
        "detail": shorten(well_formed(detail).strip(), _LONGEST_DETAIL),
    }
    return test.model_copy(update={**fields, "frames": frames, "compared": compared})


def whole_file(path: str) -> RecordedTest:
    return RecordedTest(id=path, file=path, outcome="failed")


def merge(sessions: Iterable[Results]) -> Results:
    """Merge the sessions' results. A test that ran more than once is as bad as its worst run."""
    parts = list(sessions)
    tests: dict[str, RecordedTest] = {}
    for test in (test for part in parts for test in part.tests):
        tests[test.id] = min(tests.get(test.id, test), test, key=lambda one: _WORST_FIRST.index(one.outcome))
    return Results(tests=tuple(tests.values()), complete=bool(parts) and all(part.complete for part in parts))
