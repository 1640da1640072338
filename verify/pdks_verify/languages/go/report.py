"""Read the events of one `go test -json`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from pdks_verify.runners.compared import compare
from pdks_verify.runners.layout import folders_with
from pdks_verify.runners.report import RecordedTest, Results
from pdks_verify.runners.results import (
    UNFINISHED,
    failure,
    frames_in_project,
    project_path,
    read_record,
    whole_file,
)
from pdks_verify.runners.runner import Finished
from pdks_verify.syntax.outline import outline

_OUTCOMES: dict[str, Literal["passed", "failed", "skipped"]] = {
    "pass": "passed",
    "fail": "failed",
    "skip": "skipped",
}
_NOT_BUILT = re.compile(r"^FAIL\s+(\S+) \[(?:build|setup) failed\]", re.MULTILINE)
_COMPILER_ERROR = re.compile(r"^(?:vet: )?(\S.*?\.go):(\d+):(?:\d+:)? (.*)", re.MULTILINE)
_PLACE = re.compile(r"^\s+(?:Error Trace:\s+)?(\S.*?\.go):(\d+)", re.MULTILINE)
_LOGGED = re.compile(r"^( +)\S+\.go:\d+: ?(.*(?:\n\1\s.*)*)", re.MULTILINE)
_CRASH = re.compile(r"^(?:panic|fatal error): .*?(?= \[recovered|$)|^WARNING: DATA RACE", re.MULTILINE)
_TESTIFY = re.compile(r"^\s+expected: (.*)\n\s+actual  : (.*)", re.MULTILINE)
_FRAMING = re.compile(
    r"^\s*(=== [A-Z]+ |--- [A-Z]+: |(PASS|FAIL)$|FAIL\t|exit status \d|coverage: [\d[]).*\n?", re.MULTILINE
)


@dataclass
class _Run:
    """A test, or under the name "" the package itself."""

    action: str = ""
    output: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return _FRAMING.sub("", "".join(self.output))


def read_session(record: Path, finished: Finished) -> Results:
    session = _Session(finished, project_path(finished, read_record(record / "folder").rstrip("\n")) or "")
    session.add_build_output(read_record(record / "errors"))
    for line in read_record(record / "events").split("\n"):
        session.add(line)
    tests = tuple(result for package in session.packages for result in session.results(package))
    ended = session.packages and all(runs[""].action for runs in session.packages.values())
    if not session.packages:
        tests = tuple(session.refusal())
    return Results(tests=tests, complete=bool(ended and read_record(record / "status")))


class _Session:
    def __init__(self, finished: Finished, folder: str) -> None:
        self._finished = finished
        self._folder = folder
        self.packages: dict[str, dict[str, _Run]] = defaultdict(lambda: defaultdict(_Run))
        self._build_output: dict[str, str] = defaultdict(str)
        self._not_built: dict[str, str] = {}
        """Each such package, and the one whose errors are to blame."""

    def add_build_output(self, text: str) -> None:
        """Record what the build printed.

        Before Go 1.24 it went to stderr, under a line that names the package.
        """
        package = ""
        for line in text.splitlines(keepends=True):
            if line.startswith("# "):
                package = line[2:].strip()
            self._build_output[_tested_package(package)] += line

    def add(self, line: str) -> None:
        try:
            event = {key: str(value) for key, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError):
            if unbuilt := _NOT_BUILT.match(line):
                self._not_built[unbuilt[1]] = unbuilt[1]
                self.packages[unbuilt[1]][""].action = "fail"
            return
        action, output, package = event.get("Action"), event.get("Output", ""), event.get("Package")
        if action == "build-output":
            self._build_output[_tested_package(event.get("ImportPath", ""))] += output
        if package is None:
            return
        if "FailedBuild" in event or ("Test" not in event and _NOT_BUILT.match(output)):
            self._not_built[package] = _tested_package(event.get("FailedBuild", package))
        run = self.packages[package][event.get("Test", "")]
        if action == "pass" and not any("--- PASS" in printed for printed in run.output):
            # Before Go 1.20, a test that ends the process with status 0 is given the package's verdict.
            run = self.packages[package][""]
        if action == "run" and not run.action:
            run.output.clear()
        run.output.append(output)
        if action in _OUTCOMES and run.action != "fail":
            run.action = action

    def results(self, package: str) -> Iterator[RecordedTest]:
        folder, runs = self._package_folder(package), self.packages[package]
        files = self._test_files.get(folder, [])
        if package in self._not_built:
            errors = self._build_output.get(self._not_built[package]) or "".join(self._build_output.values())
            yield from (self._not_compiled(file, errors) for file in files)
            return
        defined = {
            symbol.name: file
            for file in files
            for symbol in outline(file, self._finished.tree.text(file) or "").symbols
            if symbol.is_function
        }
        failed = False
        for title, run in list(runs.items()):
            # A benchmark that passes gets no verdict.
            if title and (run.action or not title.startswith("Benchmark")):
                name = title.partition("/")[0]
                file, outcome = defined.get(name, ""), _OUTCOMES.get(run.action, "failed")
                test = RecordedTest(id=f"{file or package}::{title}", file=file, name=name, outcome=outcome)
                failed |= outcome == "failed"
                yield self._failed(test, _story(title, runs), folder, run) if outcome == "failed" else test
        if runs[""].action == "fail" and not failed:
            yield from (self._failed(whole_file(file), runs[""].text, folder, runs[""]) for file in files)

    def refusal(self) -> Iterator[RecordedTest]:
        """Yield the failures of a run in which `go test` refused to start.

        Older releases test no package at all if one has an import that cannot be found.
        """
        errors = "".join(self._build_output.values())
        places = [(error[1], error[2]) for error in _COMPILER_ERROR.finditer(errors)]
        for path, _ in frames_in_project(self._finished, places, self._folder):
            for file in self._test_files.get(posixpath.dirname(path), []):
                yield self._not_compiled(file, errors)

    def _not_compiled(self, file: str, errors: str) -> RecordedTest:
        found = list(_COMPILER_ERROR.finditer(errors))
        own = [error for error in found if project_path(self._finished, error[1], self._folder) == file]
        first = next(iter(own or found), None)
        if first is None:
            return failure(whole_file(file), re.sub(r"(?m)^# .*", "", errors), errors)
        frames = frames_in_project(self._finished, [(first[1], first[2])], self._folder)
        return failure(whole_file(file), first[3], errors, frames)

    def _failed(self, test: RecordedTest, text: str, folder: str, run: _Run) -> RecordedTest:
        crash, logged, sides = _CRASH.search(text), _LOGGED.findall(text), _TESTIFY.findall(text)
        if crash:
            # Other goroutines follow the first, and have no part in the failure.
            message, stack = crash[0], "\n\n".join(text[crash.start() :].split("\n\n")[:2])
        elif logged and run.action:
            # What a test logs looks the same as its errors, and usually comes before them.
            message = re.sub(r"(?s)^\s*Error Trace:.*?\n\s+Error:|\n\s+(Diff|Test):.*", "", logged[-1][1])
            stack = text[[*_LOGGED.finditer(text)][-1].start() :]
        else:
            message, stack = (text or "The test failed") if run.action else UNFINISHED, text
        frames = frames_in_project(self._finished, _PLACE.findall(stack), folder)
        return failure(
            test, message, text, frames, compare(*sides[-1][::-1]) if sides and not crash else None
        )

    def _package_folder(self, package: str) -> str:
        for module, folder in self._modules:
            if f"{package}/".startswith(f"{module}/"):
                return posixpath.join(folder, package[len(module) + 1 :]).rstrip("/")
        return self._folder

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """Return the tree's modules.

        Longest import path first, as one module may lie inside another.
        """
        tree, found = self._finished.tree, []
        for folder in folders_with("go.mod", tree):
            text = tree.text(posixpath.join(folder, "go.mod")) or ""
            if module := re.search(r'^module\s+"?([^\s"]+)', text, re.MULTILINE):
                found.append((module[1], folder))
        return sorted(found, key=lambda pair: (-len(pair[0]), pair[1] != self._folder))

    @cached_property
    def _test_files(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._finished.tree.entries:
            if path.endswith("_test.go"):
                found[posixpath.dirname(path)].append(path)
        return found


def _tested_package(name: str) -> str:
    """Return the package whose tests a build is for.

    `shop_test [shop.test]`, `[shop]` and `shop.test` are all builds for the tests of `shop`.
    """
    return name.partition(" ")[0].strip("[]").removesuffix(".test").removesuffix("_test")


def _story(title: str, runs: dict[str, _Run]) -> str:
    """Return what a test printed, with its failed subtests.

    A subtest's panic is printed under a test around it.
    """
    below = [run.text for name, run in runs.items() if name.startswith(f"{title}/") and run.action == "fail"]
    text = runs[title].text + "".join(below)
    around = (run.text for name, run in runs.items() if title.startswith(f"{name}/"))
    return text or next(filter(_CRASH.search, around), "")
