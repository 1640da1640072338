"""Read one `cargo test`: Cargo's JSON about the build, then what each test program printed."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ValidationError

from pdks_core.text import without_colour
from pdks_verify.languages.rust.libtest import LibtestResult, read_verdicts
from pdks_verify.languages.rust.packages import package_at, with_dependents
from pdks_verify.languages.rust.source import has_tests, module_files
from pdks_verify.runners.layout import manifests_above
from pdks_verify.runners.report import RecordedTest, Results
from pdks_verify.runners.results import (
    UNFINISHED,
    Frames,
    failure,
    frames_in_project,
    project_path,
    read_record,
    whole_file,
)
from pdks_verify.runners.runner import Finished
from pdks_verify.syntax.outline import outline

_HEADING = re.compile(r"^ +(Running|Doc-tests) (.*)$", re.MULTILINE)
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_PLACE = re.compile(r"(?:panicked at (?:'.*', )?|^ +at |--> )(\S.*?\.rs):(\d+)", re.MULTILINE)
_NOT_COMPILED = "pdks: did not compile"


class _Target(BaseModel):
    name: str
    kind: list[str]
    src_path: str


class _Diagnostic(BaseModel):
    level: str
    rendered: str | None = None


class _BuildEvent(BaseModel):
    reason: str
    target: _Target | None = None
    manifest_path: str = ""
    executable: str | None = None
    message: _Diagnostic | None = None
    success: bool = False


def read_session(record: Path, finished: Finished) -> Results:
    lines = without_colour(read_record(record / "output")).split("\n")
    events = []
    for line in lines:
        try:
            events += [_BuildEvent.model_validate_json(line)] if line.startswith('{"reason":') else []
        except ValidationError:
            continue
    session = _Session(finished, events)
    status = read_record(record / "status").strip()
    if not any(event.reason == "build-finished" and event.success for event in events):
        tests = tuple(session.not_built(read_record(record / "arguments")))
        return Results(tests=tests, complete=bool(tests and status))
    _, *parts = _HEADING.split("\n".join(lines))
    programs = [session.program(*parts[start : start + 3]) for start in range(0, len(parts), 3)]
    tests = tuple(test for program in programs for test in program.tests)
    # Cargo ends with 101 when tests fail; any other status means that it was stopped.
    return Results(tests=tests, complete=status in ("0", "101") and all(one.complete for one in programs))


class _Session:
    def __init__(self, finished: Finished, events: list[_BuildEvent]) -> None:
        self._finished = finished
        self._tree = finished.tree
        self._modules = cache(lambda root: module_files(root, finished.tree))
        self._executables: dict[str, str] = {}
        self._libraries: dict[str, str] = {}
        self._errors: dict[str, list[str]] = {}
        """Like the two above, by the first file of each crate."""
        for event in events:
            root = event.target and project_path(finished, event.target.src_path)
            if event.target is None or not root:
                continue
            if event.message and event.message.level.startswith("error"):
                self._errors.setdefault(root, []).append(event.message.rendered or "")
            if event.executable:
                self._executables[posixpath.basename(event.executable)] = root
            if any(kind.endswith(("lib", "proc-macro")) for kind in event.target.kind):
                self._libraries[event.target.name.replace("-", "_")] = root

    def not_built(self, arguments: str) -> Iterator[RecordedTest]:
        """Yield a failure for the tests that were not built.

        A library that does not compile takes every test that needs it along.
        """
        wanted = re.findall(r"^--test[=\n](.*)", arguments, re.MULTILINE)
        for broken in self._errors:
            yield from self._not_compiled(broken, broken) if not wanted else ()
        for broken in self._errors:
            for package in with_dependents(self._package_folder(broken), self._tree):
                for root in package.crate_roots(self._tree):
                    if not wanted or package.test_name(root) in wanted:
                        yield from self._not_compiled(root, broken)

    def program(self, kind: str, heading: str, text: str) -> Results:
        verdicts, complete = read_verdicts(text)
        if kind == "Doc-tests":
            root = self._libraries.get(heading.replace("-", "_"), "")
            return Results(tests=tuple(self._doc_tests(verdicts, root)), complete=complete)
        names = re.findall(r"/([^/\s()`']+)", heading)
        root = next((self._executables[name] for name in names if name in self._executables), "")
        if not root:
            return Results(complete=not verdicts and kind == "Running" and not heading.endswith(")"))
        if not verdicts and _NOT_COMPILED in text:
            return Results(tests=tuple(self._not_compiled(root, root)), complete=True)
        if not re.search(r"^running \d+ tests?$", text, re.MULTILINE):
            return Results(tests=(self._own_harness(root, text),), complete=True)
        return Results(tests=tuple(self._test(verdict, root) for verdict in verdicts), complete=complete)

    def _test(self, verdict: LibtestResult, root: str) -> RecordedTest:
        parts = tuple(part.removeprefix("r#") for part in verdict.title.split("::"))
        modules = self._modules(root)
        depth = next((n for n in range(len(parts) - 1, -1, -1) if parts[:n] in modules), 0)
        file = modules.get(parts[:depth], root)
        symbols = outline(file, self._tree.text(file) or "").symbols
        functions = {symbol.name for symbol in symbols if symbol.is_function}
        # Macros such as rstest turn a function into a module of cases.
        name = next((part for part in reversed(parts[depth:]) if part in functions), parts[-1])
        test = RecordedTest(
            id="::".join((file, *parts[depth:])), file=file, name=name, outcome=verdict.outcome
        )
        return self._explained(test, verdict, root)

    def _doc_tests(self, verdicts: list[LibtestResult], root: str) -> Iterator[RecordedTest]:
        """Yield the doc-tests' results.

        Their titles hold line numbers, which any edit shifts, so they are counted instead.
        """
        titled = [(title, verdict) for verdict in verdicts if (title := _DOC_TEST.match(verdict.title))]
        seen: Counter[str] = Counter()
        for title, verdict in sorted(titled, key=lambda pair: (pair[0][1], int(pair[0][3]))):
            file = next((path for path, _ in self._frames([(title[1], title[3])], root)), root)
            item = f"{file}::{title[2] or 'crate'}"
            seen[item] += 1
            name = title[2].rpartition("::")[2] or "crate"
            test = RecordedTest(
                id=f"{item} (example {seen[item]})", file=file, name=name, outcome=verdict.outcome
            )
            yield self._explained(test, verdict, root)

    def _own_harness(self, root: str, text: str) -> RecordedTest:
        """Return the result of a test program with a harness of its own.

        With `harness = false`, the program's exit status is its one verdict.
        """
        failed = re.search(r"^error: test failed", text, re.MULTILINE)
        verdict = (
            LibtestResult("main", "failed", text[: failed.start()])
            if failed
            else LibtestResult("main", "passed")
        )
        return self._test(verdict, root)

    def _explained(self, test: RecordedTest, verdict: LibtestResult, root: str) -> RecordedTest:
        if verdict.outcome != "failed":
            return test
        frames = self._frames(_PLACE.findall(verdict.output), root)
        detail = re.sub(r"(?m)^stack backtrace:\n( +.*\n)*(note: Some details.*\n)?", "", verdict.output)
        return failure(test, verdict.message.strip() or UNFINISHED, detail, frames, verdict.compared)

    def _not_compiled(self, root: str, broken: str) -> Iterator[RecordedTest]:
        errors = list(dict.fromkeys(self._errors.get(broken, ["error: it did not compile"])))
        frames = self._frames(_PLACE.findall(errors[0])[:1], broken)
        files = [file for file in self._modules(root).values() if has_tests(self._tree.text(file) or "")]
        if not files and (
            root == broken or package_at(self._package_folder(root), self._tree).test_name(root)
        ):
            files = [root]
        for file in files:
            yield failure(whole_file(file), errors[0].partition("\n")[0], "".join(errors), frames)

    def _frames(self, places: list[tuple[str, str]], root: str) -> Frames:
        """Return a failure's frames within the project.

        The compiler's paths start at the workspace, and a backtrace's `./` at the package.
        """
        folders = list(manifests_above(root, "Cargo.toml", self._tree))
        located = []
        for path, line in places:
            starts = folders if path.startswith("./") else folders[::-1]
            candidates = (project_path(self._finished, path, folder) for folder in starts)
            located += [(found, line) for found in candidates if found and found in self._tree][:1]
        return frames_in_project(self._finished, located)

    def _package_folder(self, root: str) -> str:
        return next(manifests_above(root, "Cargo.toml", self._tree), "")
