"""Ask `inside/pdks_node_lines.cjs` to watch lines, and read which of them ran."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel

from pdks_core.git.objects import Tree
from pdks_verify.file_kinds import is_generated, is_test
from pdks_verify.languages.javascript.spans import LineSpans, Position, targets_of
from pdks_verify.runners.report import FileLines
from pdks_verify.runners.results import read_record
from pdks_verify.runners.runner import Finished, Invocation, WantedLines
from pdks_verify.syntax.outline import outline_in

_BUILD_FOLDER = re.compile(r"(^|/)(dist|build|out)/")
_TYPESCRIPT = re.compile(r"\.[cm]?tsx?$")


class LogRecord(BaseModel):
    """One line of the log that all watched processes share."""

    path: str = ""
    """A script that was loaded, from the project's root."""
    sources: list[str] = []
    """The files that its source map names."""
    located: dict[str, list[tuple[int, int, int]]] = {}
    """By wanted file that it holds: each line that was found, with a row and column of the script."""
    unmapped: list[str] = []
    """The wanted files that it was made from, but whose lines it does not show."""
    ran: tuple[str, int] | None = None
    unwatched: bool = False
    """A process was started that may run the project's code out of our sight."""
    read: str = ""
    """A file that was read after the traced file was loaded."""
    inspected: str = ""
    """A watched file whose text the traced file itself asked for."""
    written: str = ""
    """A file that the traced file itself wrote."""


def watching(invocation: Invocation, tree: Tree, wanted: WantedLines) -> Invocation:
    spans = {}
    for path in filter(tree.__contains__, wanted):
        targets = targets_of(outline_in(tree, path), wanted[path])
        spans[path] = [(line, *span) for line, target in targets.items() for span in target.spans]
    return with_spans(invocation, tree, spans)


def with_spans(
    invocation: Invocation, tree: Tree, spans: Mapping[str, list[tuple[int, Position, Position]]]
) -> Invocation:
    """Have each span watched, and logged as its line once it runs."""
    copies = Counter(entry.id for entry in tree.entries.values())
    files = {
        path: {
            "spans": spans[path],
            "lengths": _lengths(tree.text(path) or "") if copies[tree.entries[path].id] == 1 else [],
        }
        for path in filter(tree.__contains__, spans)
    }
    return replace(
        invocation,
        variables={**invocation.variables, "PDKS_WATCH_LINES": "1"},
        inputs={**invocation.inputs, "wanted-lines.json": json.dumps(files)},
    )


def _lengths(text: str) -> list[int]:
    """Return the lengths that a copy of the text may have in V8, with or without CRLF and a BOM."""
    length = len(text.encode("utf-16-le")) // 2
    return [length + returns + mark for returns in (0, text.count("\n")) for mark in (0, 1)]


def read_log(finished: Finished) -> list[LogRecord]:
    records = []
    for line in read_record(finished.results / "lines.jsonl").split("\n"):
        with suppress(ValueError):
            records.append(LogRecord.model_validate_json(line))
    return records


def read_watched(finished: Finished, wanted: WantedLines) -> dict[str, FileLines] | None:
    records, tree = read_log(finished), finished.tree
    if not any(record.path for record in records):
        return None
    located: dict[str, set[int]] = {}
    for record in records:
        for path, places in record.located.items():
            located.setdefault(path, set()).update(line for line, _, _ in places)
    ran = {record.ran for record in records}
    # A committed build that was made from an older text holds nothing of the change.
    unmapped = {path for it in records for path in it.unmapped if it.path == path or it.path not in tree}
    may_hide_files = any(record.unwatched or is_opaque(record, wanted, tree) for record in records)
    found = {}
    for path, lines in wanted.items():
        if path in located:
            targets = targets_of(outline_in(tree, path), lines)
            found[path] = _file_lines(targets, located[path], {line for line in lines if (path, line) in ran})
        is_unknown = found[path].missed if path in found else True
        if (path in unmapped and is_unknown) or (may_hide_files and path not in found):
            found[path] = FileLines(is_measured=False)
    return found


def _file_lines(targets: dict[int, LineSpans], located: set[int], ran: set[int]) -> FileLines:
    ran = ran | {line for line, target in targets.items() if not target.spans}
    runnable = {line for line, target in targets.items() if target.is_always_code or line in located}
    return FileLines(ran=frozenset(ran), missed=frozenset(runnable - ran))


def is_built(path: str) -> bool:
    return is_generated(path) or _BUILD_FOLDER.search(path) is not None


def is_opaque(script: LogRecord, wanted: Collection[str], tree: Tree) -> bool:
    """Say whether the script is a build that does not tell which files it was made from."""
    if not script.path or script.located or any(it != script.path and it in tree for it in script.sources):
        return False
    if script.path.startswith("../"):
        # Tools run modules of their own from outside. A build there has its source's name.
        return _stem(script.path) in map(_stem, wanted)
    if script.path not in tree or is_built(script.path):
        return True
    compiled = [_stem(path) for path in wanted if _TYPESCRIPT.search(path)]
    return _stem(script.path) in compiled and not _TYPESCRIPT.search(script.path) and not is_test(script.path)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
