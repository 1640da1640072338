"""Find the journals on this machine, and stream each session's prompts and calls. Nothing here writes."""

import heapq
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.state import parse_row
from pdks_core.text import some_of
from pdks_covenant.habits.runs import HistoryEntry
from polydeukes.hooks import history
from polydeukes.hosts.journal_reading import Header, Reading
from polydeukes.hosts.registry import HOSTS, load_part
from polydeukes.project.places import Project

_LONGEST_LINE = 16 << 20
_ROWS_BEFORE_A_HEADER = 200
_BUFFER = 1 << 16
HeaderReader = Callable[[dict[str, Any]], Header | None]
Reader = Callable[[Iterator[bytes], Reading], Iterator[HistoryEntry]]


@dataclass(frozen=True)
class Journal:
    """One journal file, with the function that reads it."""

    path: Path
    header: Header
    read: Reader
    modified: float


def _own_header(row: dict[str, Any]) -> Header | None:
    is_ours = row.get("format") == history.FORMAT and {"kind", "at", "host"} <= row.keys()
    return Header(str(row["host"]), "", "") if is_ours else None


def _own_entries(lines: Iterator[bytes], reading: Reading) -> Iterator[HistoryEntry]:
    for line in lines:
        try:
            yield from history.entries_of([reading.parse(line)])
        except (LookupError, TypeError, ValueError, AttributeError):
            reading.skipped_lines += 1


def _readers() -> list[tuple[HeaderReader, Reader]]:
    modules = [load_part(name, "journal") for name, host in HOSTS.items() if host.journal_folders]
    return [*((module.header_of, module.entries) for module in modules), (_own_header, _own_entries)]


def find_journals(root: Path, folders: Sequence[Path]) -> tuple[list[Journal], list[str]]:
    """Return the journals, oldest first, and notes on files left out.

    Our own log fills in for a missing one.
    """
    for folder in (folder for folder in folders if not folder.exists()):
        raise PdksError(f"There is no {folder}.", "Name a folder that holds journals, at any depth.")
    usual = [Path(host.home(), name) for host in HOSTS.values() for name in host.journal_folders]
    places = folders or (*usual, *_own_logs(root))
    found, unreadable, foreign = list[Journal](), [], []
    for path in dict.fromkeys(path for place in places for path in _files(place)):
        try:
            if journal := _describe(path, root):
                found.append(journal)
            elif path.stat().st_size:
                foreign.append(path.name)
        except OSError:
            unreadable.append(str(path))
    of_hosts = {journal.header.session for journal in found if journal.read is not _own_entries}
    kept = (it for it in found if it.read is not _own_entries or it.header.session not in of_hosts)
    notes = [f"Could not open {some_of(unreadable)}."] if unreadable else []
    notes += [f"Found no session in {some_of(foreign)}."] if foreign else []
    return sorted(kept, key=lambda journal: (journal.modified, journal.path)), notes


def session_entries(journals: Sequence[Journal], reading: Reading) -> Iterator[HistoryEntry]:
    """Merge a session and its subagents, by the time at which each call ended."""
    streams = [journal.read(_lines(journal.path), reading) for journal in journals]
    if len(streams) == 1:
        return streams[0]
    # A session can have more subagents than a process may open files.
    longest = max(range(len(streams)), key=lambda at: os.path.getsize(journals[at].path))
    held = [stream if at == longest else list(stream) for at, stream in enumerate(streams)]
    return heapq.merge(*held, key=lambda entry: entry.at)


def _own_logs(root: Path) -> list[Path]:
    project = Project(os.path.realpath(root))
    linked = (
        Path(project.common_dir).glob("worktrees/*/polydeukes-hooks/sessions") if project.common_dir else ()
    )
    return [Path(project.state, "sessions"), *linked]


def _files(place: Path) -> list[Path]:
    paths = [place] if place.is_file() else sorted(place.rglob("*.jsonl"))
    return [path.resolve() for path in paths if path.is_file()]


def _describe(path: Path, root: Path) -> Journal | None:
    readers = _readers()
    for row in map(parse_row, islice(_lines(path), _ROWS_BEFORE_A_HEADER)):
        for header_of, read in readers:
            if header := header_of(row):
                place = str(root) if read is _own_entries else header.cwd or str(path.parent)
                named = Header(header.host, header.session or path.stem, place)
                return Journal(path, named, read, path.stat().st_mtime)
    return None


def _lines(path: Path) -> Iterator[bytes]:
    """Yield the file's lines. A longer line, such as a pasted film, comes in pieces that do not parse."""
    with path.open("rb", buffering=_BUFFER) as file:
        yield from iter(partial(file.readline, _LONGEST_LINE), b"")
