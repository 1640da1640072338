"""Read which lines of Rust ran from the LCOV files that `inside/pdks_cargo_cover.sh` leaves."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pdks_core.git.objects import Tree
from pdks_core.text import without_colour
from pdks_verify.languages.rust.packages import package_at
from pdks_verify.runners.layout import manifests_above
from pdks_verify.runners.report import FileLines
from pdks_verify.runners.results import project_path, read_record
from pdks_verify.runners.runner import Finished, WantedLines
from pdks_verify.syntax.outline import Outline, outline_in

_ENTRY = re.compile(r"^(?:SF:(.+)|DA:(\d{1,9}),(\d+).*)$", re.MULTILINE)
_DOC_TESTS_RAN = re.compile(r"^test .* - .*\(line \d+\)", re.MULTILINE)
_KILLED = re.compile(r"^ +process didn't exit successfully: .*\(signal: ", re.MULTILINE)
_BUILT = '{"reason":"build-finished","success":true}'
_OWN_PROGRAM = re.compile(r"CARGO_BIN_EXE_|\bcargo_bin|\bcurrent_exe\(")
_CUTS_OFF = re.compile(r"\.(env_clear|kill)\(\)")
_MODULE = re.compile(r"\bmod\s+(?:r#)?(\w+)\s*;|\bpath\s*=\s*\"(?:[^\"]*/)?([^\"/]+)\.rs\"")


def read_coverage(finished: Finished, wanted: WantedLines) -> dict[str, FileLines] | None:
    records = sorted(finished.results.glob("cargo-*"))
    if not records or not all(map(_was_measured, records)):
        return None
    ran: dict[str | None, set[int]] = defaultdict(set)
    counted: dict[str | None, set[int]] = defaultdict(set)
    for export in (path for record in records for path in (record / "lines", *record.glob("example-*"))):
        for file, lines in read_lcov(read_record(export)).items():
            ran[project_path(finished, file)] |= lines.ran
            # An example's own lines are among those that its export shows as missed.
            if export.name == "lines":
                counted[project_path(finished, file)] |= lines.missed
    compiled = {path for record in records for path in _compiled(record, finished)}
    declared = _declared_modules(finished.tree, compiled) if wanted.keys() - compiled else set()
    is_whole = all(map(_is_whole, records)) and not _hides_programs(finished, compiled)
    found = {}
    for path, asked in wanted.items():
        if path in compiled:
            source = outline_in(finished.tree, path)
            found[path] = _file_lines(source, set(asked), ran[path], counted[path], is_whole=is_whole)
        elif _is_configured_out(path, finished.tree, compiled, declared):
            found[path] = FileLines(is_measured=False)
    return found


def read_lcov(text: str) -> dict[str, FileLines]:
    ran: dict[str, set[int]] = defaultdict(set)
    counted: dict[str, set[int]] = defaultdict(set)
    file = ""
    for name, line, count in _ENTRY.findall(text):
        file = name or file
        if file and line:
            counted[file].add(int(line))
            if count != "0":
                ran[file].add(int(line))
    return {
        file: FileLines(ran=frozenset(ran[file]), missed=frozenset(lines - ran[file]))
        for file, lines in counted.items()
    }


def _file_lines(
    file: Outline, wanted: set[int], ran: set[int], counted: set[int], *, is_whole: bool
) -> FileLines:
    known = ran | counted
    functions = [symbol.lines for symbol in file.symbols if symbol.is_function]
    # A function that `cfg` leaves out has no counter at all.
    uncounted = {line for lines in functions if known.isdisjoint(lines) for line in lines}
    missed = wanted & counted - ran
    if (missed and not is_whole) or (wanted & uncounted and not wanted & known):
        return FileLines(ran=frozenset(wanted & ran), is_measured=False)
    return FileLines(ran=frozenset(wanted & ran), missed=frozenset(missed))


def _was_measured(record: Path) -> bool:
    return bool(read_record(record / "measured")) and _BUILT in read_record(record / "output")


def _hides_programs(finished: Finished, compiled: set[str]) -> bool:
    """Say whether a program of the project ran in a way that leaves no counts."""
    texts = (finished.tree.text(path) or "" for path in compiled if path.endswith(".rs"))
    is_cut_off = any(_CUTS_OFF.search(text) and _OWN_PROGRAM.search(text) for text in texts)
    return is_cut_off or (finished.results / "unmeasured-programs").exists()


def _is_whole(record: Path) -> bool:
    """Say whether every test that ran left its counts. A process that a signal ends leaves none."""
    output = without_colour(read_record(record / "output"))
    has_unmeasured_examples = _DOC_TESTS_RAN.search(output) and not read_record(record / "doc-tests")
    return not (has_unmeasured_examples or _KILLED.search(output))


def _compiled(record: Path, finished: Finished) -> Iterator[str]:
    """Yield the files that the compiler read. Each is indented below the folder that its path starts at."""
    start = ""
    for line in read_record(record / "sources").split("\n"):
        if not line.startswith(" "):
            start = line
        elif path := project_path(finished, line[1:].replace("\\ ", " "), start):
            yield path


def _declared_modules(tree: Tree, compiled: set[str]) -> set[str]:
    """Return, without `.rs`, a path for each module that the compiled files declare, in macros too."""
    return {
        posixpath.join(folder, name or moved)
        for path in compiled
        if path.endswith(".rs")
        for name, moved in _MODULE.findall(tree.text(path) or "")
        for folder in (posixpath.dirname(path), path.removesuffix(".rs"))
    }


def _is_configured_out(path: str, tree: Tree, compiled: set[str], declared: set[str]) -> bool:
    """Say whether another platform or feature would compile the file, unlike one that nothing declares."""
    folder = next(manifests_above(path, "Cargo.toml", tree), "")
    roots = package_at(folder, tree).crate_roots(tree)
    module = path.removesuffix("/mod.rs").removesuffix(".rs")
    while module and module not in declared:
        module = posixpath.dirname(module)
    is_built = any(f"{module}{end}" in compiled for end in (".rs", "/mod.rs"))
    return (bool(module) and not is_built) or (path in roots and not compiled.isdisjoint(roots))
