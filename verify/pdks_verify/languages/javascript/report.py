"""Read what the reporters for node:test, Vitest, Jest and Mocha recorded."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal
from urllib.parse import unquote

from pydantic import BaseModel

from pdks_core.text import without_colour
from pdks_verify.languages.javascript.packages import imported_framework
from pdks_verify.languages.javascript.selection import SELECTION_FILE, SelectedTests
from pdks_verify.runners.compared import compare
from pdks_verify.runners.projects import contains
from pdks_verify.runners.report import RecordedTest, Results
from pdks_verify.runners.results import (
    failure,
    frames_in_project,
    merge,
    project_path,
    read_record,
    whole_file,
)
from pdks_verify.runners.runner import Finished
from pdks_verify.syntax.outline import outline

_PLACE = re.compile(r"(?:^|\(|\bat (?:async )?)(file://)?(/[^\n:]*):(\d+)(?::\d+)?\)?$", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\$[\w.#]+|%[psdifjo#$%]")
_ESCAPE = re.compile(r"\\(.)")


class _Line(BaseModel):
    session: Literal["start", "end"] | None = None
    restart: str = ""
    """A file that is about to be reported, perhaps once more under other settings."""
    file: str = ""
    titles: list[str] = []
    """Outermost first. Empty for the file as a whole."""
    outcome: Literal["passed", "failed", "skipped"] = "failed"
    message: str = ""
    stack: str = ""
    compared: tuple[str, str] | None = None


def read_sessions(finished: Finished) -> Results:
    sessions = []
    started = False
    for path in sorted(finished.results.glob("node-*.jsonl")):
        try:
            lines = [_Line.model_validate_json(line) for line in read_record(path).split("\n") if line]
        except ValueError:
            lines = []
        marks = Counter(line.session for line in lines)
        started |= marks["start"] > 0
        complete = bool(lines) and marks["start"] == marks["end"]
        sessions.append(Results(tests=tuple(_results(lines, finished)), complete=complete))
    merged = merge(sessions)
    linters = sorted(set(read_record(finished.results / "only-failed-linters").splitlines()))
    return Results(
        tests=_without_the_passed_over(merged.tests, finished),
        complete=merged.complete and started,
        failed_linters=tuple(linters),
        runs_whole=(finished.results / "other-runner").exists(),
    )


def _without_the_passed_over(tests: tuple[RecordedTest, ...], finished: Finished) -> tuple[RecordedTest, ...]:
    """Drop what a narrowed run left out. It is reported as skipped, or as a script that passed."""
    try:
        selection = SelectedTests.model_validate_json(read_record(finished.results / SELECTION_FILE))
    except ValueError:
        return tests
    ids, files = set(selection.ids), set(selection.files)
    return tuple(
        test
        for test in tests
        if {test.id, test.file} & ids or (test.file in files and test.outcome != "skipped")
    )


def without_stale_tests(results: Results, copies: Mapping[str, str]) -> Results:
    """Drop the tests that ran against an installed copy of changed code. `copies` names one, by its user."""
    stale = {
        test.id: name
        for test in results.tests
        for folder, name in copies.items()
        if contains(folder, test.file)
    }
    if not stale:
        return results
    problem = (
        f"{next(iter(stale.values()))} is installed as a copy, which is neither base's code nor head's; "
        "depend on it with `link:`, or with `workspace:` and no `injected`, and install again"
    )
    return Results(tests=tuple(test for test in results.tests if test.id not in stale), problem=problem)


def _results(lines: list[_Line], finished: Finished) -> Iterator[RecordedTest]:
    seen: Counter[str] = Counter()
    for line in lines:
        if line.restart:
            seen.clear()
        if not line.file:
            continue
        file = project_path(finished, line.file) or ""
        source = finished.tree.text(file) or ""
        if line.titles:
            title = "::".join([file, *line.titles])
            seen[title] += 1
            unique = title if seen[title] == 1 else f"{title} #{seen[title]}"
            test = RecordedTest(
                id=unique, file=file, name=_name(line.titles, file, source), outcome=line.outcome
            )
        elif line.outcome == "failed":
            test = whole_file(file)
        elif imported_framework(source):
            # It reported no test, and so none passed.
            continue
        else:
            name = posixpath.basename(file)
            test = RecordedTest(id=f"{file}::{name}", file=file, name=name, outcome=line.outcome)
        yield _explained(test, line, finished) if line.outcome == "failed" else test


def _explained(test: RecordedTest, line: _Line, finished: Finished) -> RecordedTest:
    stack = without_colour(line.stack)
    places = [(unquote(path) if is_url else path, number) for is_url, path, number in _PLACE.findall(stack)]
    compared = compare(*line.compared) if line.compared else None
    return failure(test, line.message, stack or line.message, frames_in_project(finished, places), compared)


def _name(titles: list[str], file: str, source: str) -> str:
    """Return the title as written, with its escapes and placeholders. For a subtest, that of its test."""
    written = [symbol.name for symbol in outline(file, source).symbols if symbol.is_function]
    for title in reversed(titles):
        if title in written:
            return title
        for name in sorted(written, key=lambda name: -len(_PLACEHOLDER.sub("", name))):
            if _fills(title, [_ESCAPE.sub(r"\1", part) for part in _PLACEHOLDER.split(name)]):
                return name
    return titles[-1] or "(untitled)"


def _fills(title: str, parts: list[str]) -> bool:
    """Return whether the title is these parts with anything between them.

    A pattern could take exponential time.
    """
    if len(parts) == 1 or not title.startswith(parts[0]):
        return [title] == parts
    rest = title[len(parts[0]) :]
    for part in parts[1:-1]:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(parts[-1])
