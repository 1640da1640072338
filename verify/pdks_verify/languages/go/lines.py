"""Read which lines ran from Go's coverage profiles, which `inside/pdks_go_cover.sh` arranges for."""

import posixpath
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pdks_core.git.objects import Tree
from pdks_verify.runners.report import FileLines
from pdks_verify.runners.results import project_path, read_record
from pdks_verify.runners.runner import Finished, WantedLines
from pdks_verify.syntax.outline import Outline, outline_in

_BLOCK = re.compile(r"^(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+ \d+ (\d+)$", re.MULTILINE)
_RENUMBERED = re.compile(r"^//line \S|/\*line \S", re.MULTILINE)
_STARTS_ITSELF = re.compile(r"Command\w*\(.*os\.Args\[0\]|\bos\.Executable\(|\btestscript\.\w*Main\(")
_CLEARS_VARIABLES = re.compile(r"\.Env = (append\()?(\[\]string\{|\w+\.Env\b)")


class CoverBlock(NamedTuple):
    """Statements that run one after another, and so share a counter."""

    first: int
    last: int
    has_run: bool


@dataclass
class _Package:
    """What the programs that hold one changed package have shown of it."""

    blocks: dict[str, set[CoverBlock]] = field(default_factory=lambda: defaultdict(set))
    """By the name of each file."""
    accounts: list[set[str]] = field(default_factory=list)
    """For each program, the names of the files for which it gave all its counts."""


def cover_inputs(wanted: WantedLines) -> dict[str, str]:
    """Return the files that tell the scripts in the sandbox what to measure."""
    folders = sorted({posixpath.join("/", posixpath.dirname(path), "") for path in wanted})
    return {
        "changed-folders": "".join(f"{folder}\n" for folder in folders),
        "changed-names": "".join(f"/{posixpath.basename(path)}:\n" for path in wanted),
    }


@lru_cache(maxsize=4)
def would_disturb_tests(tree: Tree) -> bool:
    """Say whether a test may start its own binary without GOCOVERDIR, which a measured one warns of."""
    texts = (tree.text(path) or "" for path in tree.entries if path.endswith("_test.go"))
    return any(_CLEARS_VARIABLES.search(text) and _STARTS_ITSELF.search(text) for text in texts)


def read_coverage(finished: Finished, wanted: WantedLines) -> dict[str, FileLines] | None:
    records = sorted(finished.results.glob("go-*"))
    if not records or not all((record / "holders").is_file() for record in records):
        return None
    packages: defaultdict[str, _Package] = defaultdict(_Package)
    for record in records:
        _add_tests(packages, record, finished)
    for _, _, folder in _holders(finished.results / "programs", finished):
        packages[folder].accounts.append(set())
    excluded = set.intersection(*(_excluded(record, finished) for record in records))
    found = {}
    for path, lines in wanted.items():
        folder, name = posixpath.split(path)
        if path in excluded:
            found[path] = FileLines(is_measured=False)
        elif folder in packages:
            is_whole = all(name in account for account in packages[folder].accounts)
            blocks = packages[folder].blocks[name]
            found[path] = file_lines(outline_in(finished.tree, path), lines, blocks, is_whole=is_whole)
    return found


def read_profile(text: str) -> dict[str, set[CoverBlock]]:
    """Return the blocks by file, which a profile names by its package's import path."""
    found = defaultdict(set)
    for file, first, last, count in _BLOCK.findall(text):
        found[file].add(CoverBlock(int(first), int(last), count != "0"))
    return found


def file_lines(
    file: Outline, wanted: tuple[int, ...], blocks: Iterable[CoverBlock], *, is_whole: bool
) -> FileLines:
    """Say which lines ran. Unless the counts are whole, no line can be said not to have run."""
    if _RENUMBERED.search(file.text):
        return FileLines(is_measured=False)
    ran: set[int] = set()
    counted: set[int] = set()
    for block in blocks:
        for line in wanted[bisect_left(wanted, block.first) : bisect_right(wanted, block.last)]:
            # In `} else if`, the brace ends a block that has no part in the condition.
            if block.first < line == block.last and file.source(range(line, line + 1)).lstrip()[:1] == "}":
                continue
            counted.add(line)
            if block.has_run:
                ran.add(line)
    in_functions = {line for symbol in file.symbols if symbol.is_function for line in symbol.lines}
    if not is_whole and (counted or in_functions.intersection(wanted)) - ran:
        return FileLines(ran=frozenset(ran), is_measured=False)
    return FileLines(ran=frozenset(ran), missed=frozenset(counted - ran))


def _add_tests(packages: defaultdict[str, _Package], record: Path, finished: Finished) -> None:
    binaries = {
        project_path(finished, read_record(binary / "folder").rstrip("\n")): binary
        for binary in ([] if record.is_symlink() else record.glob("binary-*"))
    }
    held = defaultdict(set)
    for tested, import_path, folder in _holders(record / "holders", finished):
        held[tested].add((import_path, folder))
    starting_themselves = _tests_that_start_themselves(finished.tree, set(held))
    for tested, holdings in held.items():
        paths = binaries[tested].glob("profile-*") if tested in binaries else ()
        profiles = {path.name: read_profile(read_record(path)) for path in paths}
        # A panic loses the counts of the first process, and a child process writes none.
        first = {} if tested in starting_themselves else profiles.get("profile-0", {})
        accounts: dict[str, set[str]] = {folder: set() for _, folder in holdings}
        folders = dict(holdings)
        for profile in profiles.values():
            for file, blocks in profile.items():
                import_path, name = posixpath.split(file)
                if import_path in folders:
                    packages[folders[import_path]].blocks[name] |= blocks
                    accounts[folders[import_path]] |= {name} if file in first else set()
        for folder, account in accounts.items():
            packages[folder].accounts.append(account)


def _holders(listing: Path, finished: Finished) -> Iterator[tuple[str, str, str]]:
    """Yield a program's folder, with the import path and the folder of a changed package in it."""
    for line in set(read_record(listing).split("\n")):
        match line.split("\t"):
            case [_, program, import_path, package]:
                holder, folder = project_path(finished, program), project_path(finished, package)
                if folder is not None:
                    yield program if holder is None else holder, import_path, folder


def _excluded(record: Path, finished: Finished) -> set[str | None]:
    return {project_path(finished, path) for path in read_record(record / "excluded").split("\n")}


def _tests_that_start_themselves(tree: Tree, folders: set[str]) -> set[str]:
    tests = (
        path for path in tree.entries if path.endswith("_test.go") and posixpath.dirname(path) in folders
    )
    return {posixpath.dirname(path) for path in tests if _STARTS_ITSELF.search(tree.text(path) or "")}
