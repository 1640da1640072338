"""Read JUnit XML beside a runner that records its own tests."""

from pdks_core.git.objects import Tree
from pdks_verify.environment.needs import Needs
from pdks_verify.runners.junit.runner import JunitRunner
from pdks_verify.runners.projects import DetectedProject
from pdks_verify.runners.report import FileLines, RecordedTest, Results
from pdks_verify.runners.runner import Finished, Invocation, Runner, WantedLines


class JunitFallback(Runner):
    """Acts as the language's own runner, whose records say more, and takes from the XML what those lack."""

    def __init__(self, own: Runner, junit: JunitRunner) -> None:
        super().__init__(own.checkout, own.checks)
        self._own, self._junit = own, junit
        self.id, self.suffixes, self.selects, self.traces = own.id, own.suffixes, own.selects, own.traces

    def instrument(
        self, command: str, tree: Tree, only: tuple[RecordedTest, ...], traced: str | None
    ) -> Invocation:
        return self._junit.with_reports(self._own.instrument(command, tree, only, traced), is_expected=True)

    def read(self, finished: Finished) -> Results:
        own, reported = self._own.read(finished), self._junit.read(finished)
        if not own.tests:
            is_own = own.complete and not reported.tests
            return own if is_own else reported.model_copy(update={"runs_whole": True, "trace": own.trace})
        others = [test for test in reported.tests if test.file and not test.file.endswith(self.suffixes)]
        runs_whole = own.runs_whole or bool(others)
        return own.model_copy(update={"tests": (*own.tests, *others), "runs_whole": runs_whole})

    def detect(self, tree: Tree) -> list[DetectedProject]:
        return self._own.detect(tree)

    def recognises(self, command: str) -> bool:
        return self._own.recognises(command)

    def needs(self) -> Needs:
        return self._own.needs()

    def proof_command(self, path: str, tree: Tree) -> str:
        return self._own.proof_command(path, tree)

    def control(self, path: str, tree: Tree) -> str | None:
        return self._own.control(path, tree)

    def proof_advice(self, tree: Tree) -> str:
        return self._own.proof_advice(tree)

    def measuring(self, invocation: Invocation, tree: Tree, wanted: WantedLines) -> Invocation:
        return self._own.measuring(invocation, tree, wanted)

    def read_lines(self, finished: Finished, wanted: WantedLines) -> dict[str, FileLines] | None:
        return self._own.read_lines(finished, wanted)

    def test_settings(self, path: str, text: str) -> object:
        return self._own.test_settings(path, text)

    def with_base_tests(self, path: str, base_text: str, head_text: str) -> str | None:
        return self._own.with_base_tests(path, base_text, head_text)
