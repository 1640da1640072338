"""node:test, Vitest, Jest and Mocha, recorded through `inside/pdks_node.sh`."""

import os
import posixpath
import re
from dataclasses import replace
from functools import cached_property

from pdks_core.git.objects import Tree
from pdks_verify.environment.needs import Needs
from pdks_verify.languages.javascript.detection import detect_projects
from pdks_verify.languages.javascript.lines import read_watched, watching
from pdks_verify.languages.javascript.node_modules import changed_copies
from pdks_verify.languages.javascript.packages import SUFFIXES, manifest, scripts
from pdks_verify.languages.javascript.proofs import command_for_file, how_to_write, passing_test
from pdks_verify.languages.javascript.report import read_sessions, without_stale_tests
from pdks_verify.languages.javascript.selection import SELECTION_FILE, SelectedTests, select
from pdks_verify.languages.javascript.snippets import command_for_snippet
from pdks_verify.languages.javascript.toolchain import node_needs
from pdks_verify.languages.javascript.traces import read_trace, tracing
from pdks_verify.runners.projects import DetectedProject
from pdks_verify.runners.report import FileLines, RecordedTest, Results
from pdks_verify.runners.runner import Finished, Invocation, Runner, WantedLines
from pdks_verify.runners.shims import through_shim

_COMMAND = re.compile(r"(?<![\w.-])(npm|npx|pnpm|yarn|node|tsx|vitest|jest|mocha)(?![\w./-])")
_TEST_SCRIPT = re.compile(r"(pre|post)?test\b")
_RUNS_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|node) (?:run |run-script |--run )?([\w:.-]+)")


class NodeRunner(Runner):
    """Runs and reads node:test, Jest, Vitest and Mocha."""

    id = "node"
    suffixes = SUFFIXES
    selects = True
    traces = True

    def detect(self, tree: Tree) -> list[DetectedProject]:
        return detect_projects(tree)

    def recognises(self, command: str) -> bool:
        return _COMMAND.search(command) is not None

    def needs(self) -> Needs:
        return node_needs(self.checkout)

    def instrument(
        self, command: str, tree: Tree, only: tuple[RecordedTest, ...], traced: str | None
    ) -> Invocation:
        invocation = _recording(command, select(only, tree))
        return tracing(invocation, self.checkout.snapshot, tree, traced) if traced else invocation

    def read(self, finished: Finished) -> Results:
        results = without_stale_tests(read_sessions(finished), self._changed_copies)
        return results.model_copy(update={"trace": read_trace(finished, results)})

    @cached_property
    def _changed_copies(self) -> dict[str, str]:
        return {user.folder: name for user, name in changed_copies(self.checkout)}

    def measuring(self, invocation: Invocation, tree: Tree, wanted: WantedLines) -> Invocation:
        return watching(invocation, tree, wanted)

    def read_lines(self, finished: Finished, wanted: WantedLines) -> dict[str, FileLines] | None:
        return read_watched(finished, wanted)

    def proof_command(self, path: str, tree: Tree) -> str:
        return command_for_file(path, tree, self.checks)

    def snippet_command(self, path: str, tree: Tree) -> str:
        return command_for_snippet(path, tree, self.checks)

    def control(self, path: str, tree: Tree) -> str:
        return passing_test(path, tree, self.checks)

    def proof_advice(self, tree: Tree) -> str:
        changed = [change.path for change in self.checkout.snapshot.changes]
        return how_to_write(tree, [path for path in changed if path.endswith(SUFFIXES)], self.checks)

    def test_settings(self, path: str, text: str) -> object:
        if posixpath.basename(path) != "package.json":
            return None
        package = manifest(text)
        if not package and text.strip() not in ("", "{}"):
            return text
        available = scripts(package)
        names = list(filter(_TEST_SCRIPT.match, available))
        for name in names:
            called = _RUNS_SCRIPT.findall(available[name])
            names += [other for other in dict.fromkeys(called) if other in available and other not in names]
        found = {"scripts": {name: available[name] for name in names}}
        found |= {key: package.get(key, {}) for key in ("jest", "mocha", "ava")}
        return {key: value for key, value in found.items() if value} or None


def _recording(command: str, selection: SelectedTests | None) -> Invocation:
    if selection is None:
        in_passes = f'pdks_command() (\n{command}\n)\n. "$PDKS_TOOLS/pdks_node_passes.sh"'
        return through_shim("node", in_passes if os.name == "posix" else command)
    shimmed = through_shim("node", command, {SELECTION_FILE: selection.model_dump_json()})
    narrowing = {"PDKS_SELECTION": SELECTION_FILE, "PDKS_WATCH_LINTERS": "1", "PDKS_PAST_LINTERS": "1"}
    return replace(shimmed, variables={**shimmed.variables, **narrowing})
