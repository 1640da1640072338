"""Work out what a package's scripts do, without running them."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fnmatch import fnmatchcase
from itertools import dropwhile, takewhile

from pdks_verify.sandbox.shell import words


class StepKind(Enum):
    """What one command of a script is for."""

    RECORDED_TESTS = auto()
    """A framework whose tests we record, and whose watch mode we turn off."""
    MEMBERS = auto()
    """Runs a script in other packages."""
    BROWSER_OR_WATCHER = auto()
    LINT = auto()
    NOTHING = auto()
    OTHER = auto()


FRAMEWORKS = {
    "vitest": re.compile(r"(?<![\w.-])vitest(\.mjs)?(\s|$)"),
    "jest": re.compile(r"(?<![\w.-])(jest(\.js)?|(react-scripts|craco) test)(\s|$)"),
    "mocha": re.compile(r"(?<![\w.-])(_|ts-)?mocha(\.js)?(\s|$)"),
    "node:test": re.compile(r"\b(node|tsx)\b.* --test(\s|$)"),
}
_MEMBERS = re.compile(
    r"(turbo|nx|lerna|lage|wsrun|moon|rush)( |$)|yarn (workspaces?|--cwd) "
    r"|(pnpm|bun)( .*)? (-r|--recursive|recursive|-F|--filter|-C|--dir|--cwd|--workspaces)\b"
    r"|npm( .*)? (-ws?|--ws|--workspaces?|--prefix)\b"
)
_BROWSER_OR_WATCHER = re.compile(
    r"(playwright|cypress|wdio|testcafe|nightwatch|karma|protractor|detox|start-server-and-test|start-test"
    r"|ng (test|e2e)|nodemon|chokidar|onchange|watch|npm-watch|tsc-watch)( |$)"
)
_WATCHES = re.compile(r" --watch(All)?( |=true|$)")
_LINT = re.compile(
    r"(eslint|prettier|oxlint|oxfmt|biome|stylelint|(semi)?standard|xo|jshint|tslint|tsd|knip|publint"
    r"|svelte-check|markdownlint(-cli2)?|next lint|(vue-)?tsc .*--noEmit)( |$)"
)
LINT_SCRIPT = re.compile(r"(test:)?(lint|format|fmt|types?|type-?check|check-types)\b")
BUILD_SCRIPT = re.compile(r"(build|compile|generate|codegen)\b")
_NOTHING = re.compile(r"(echo|exit|true|:)( |$)")
_WRAPPER = re.compile(r"\w+=.*|env|cross-env|npx|pnpx|bunx|exec|dlx|--no-install|--", re.DOTALL)
_OPERATOR = re.compile(r"&&|\|\||[;|&()]")
MANAGERS = ("npm", "pnpm", "yarn")
_RUN_SEVERAL = ("run-s", "run-p", "npm-run-all", "concurrently")
_TEST_SCRIPTS = ("test", "test:unit", "test-unit", "unit", "test:ci", "test:run", "test:vitest", "test:jest")
_MOST_STEPS = 200


@dataclass(frozen=True)
class Step:
    """One command that a script runs, itself or through other scripts."""

    words: tuple[str, ...]
    through: tuple[str, ...]
    """The names of the scripts that lead to it, outermost first."""

    @property
    def command(self) -> str:
        """Return the command from its program's name on."""
        program, *rest = [*dropwhile(_WRAPPER.fullmatch, self.words)] or [":"]
        if program in MANAGERS and not _MEMBERS.match(" ".join([program, *rest])):
            program, *rest = [*dropwhile(_WRAPPER.fullmatch, rest)] or [program]
        return " ".join([posixpath.basename(program), *rest])

    @property
    def framework(self) -> str | None:
        return next((name for name, pattern in FRAMEWORKS.items() if pattern.search(self.command)), None)

    @property
    def build_script(self) -> str | None:
        return next(filter(BUILD_SCRIPT.match, self.through), None)

    @property
    def kind(self) -> StepKind:
        command = self.command
        if _NOTHING.match(command):
            return StepKind.NOTHING
        if _BROWSER_OR_WATCHER.match(command):
            return StepKind.BROWSER_OR_WATCHER
        if _LINT.match(command):
            return StepKind.LINT
        if _MEMBERS.match(command) and not self.build_script and re.search(r"\btest", command):
            return StepKind.MEMBERS
        if self.framework:
            return StepKind.RECORDED_TESTS
        if _WATCHES.search(command):
            return StepKind.BROWSER_OR_WATCHER
        return StepKind.LINT if any(map(LINT_SCRIPT.match, self.through)) else StepKind.OTHER


def steps_of(name: str, scripts: Mapping[str, str]) -> list[Step]:
    """Return the commands that `npm run NAME` runs, in order."""
    return [step for step, _ in zip(_steps(name, scripts, ()), range(_MOST_STEPS), strict=False)]


def _steps(name: str, scripts: Mapping[str, str], through: tuple[str, ...]) -> Iterator[Step]:
    if name not in scripts or name in through:
        return
    for part in (f"pre{name}", name, f"post{name}"):
        for command in _commands(scripts.get(part, "")):
            step = Step(command, (*through, name))
            called = _scripts_called(step, scripts)
            if not called:
                yield step
            for other in called:
                yield from _steps(other, scripts, step.through)


def _commands(script: str) -> Iterator[tuple[str, ...]]:
    """Split a script. After `cd web`, `npm test` is another package's, and is worded so."""
    remaining, folder = words(script), "."
    while remaining:
        command = tuple(takewhile(lambda word: not _OPERATOR.fullmatch(word), remaining))
        remaining = remaining[len(command) + 1 :]
        if len(command) == 2 and command[0] == "cd":
            folder = posixpath.normpath(posixpath.join(folder, command[1]))
        elif command:
            is_elsewhere = folder != "." and command[0] in MANAGERS
            yield ("npm", "--prefix", folder, *command[1:]) if is_elsewhere else command


def _scripts_called(step: Step, scripts: Mapping[str, str]) -> list[str]:
    program, *rest = [*dropwhile(_WRAPPER.fullmatch, step.words)] or [":"]
    names = [word for word in rest if not word.startswith("-") and word not in ("run", "run-script")]
    if program in _RUN_SEVERAL:
        patterns = [re.sub(r"^(npm|pnpm|yarn)(:| run | )", "", name) for name in names]
        return [name for pattern in patterns for name in scripts if fnmatchcase(name, pattern)]
    is_call = program in MANAGERS or [program, *rest[:1]] == ["node", "--run"]
    return [name for name in names[:1] if name in scripts and is_call and not _MEMBERS.match(step.command)]


def script_for_tests(scripts: Mapping[str, str]) -> str | None:
    """Return the name of the script that runs the package's tests and ends, with no browser."""
    kinds = {name: {step.kind for step in steps_of(name, scripts)} for name in _TEST_SCRIPTS}
    recorded = [name for name, found in kinds.items() if StepKind.RECORDED_TESTS in found]
    whole = [name for name in recorded if StepKind.BROWSER_OR_WATCHER not in kinds[name]]
    if StepKind.BROWSER_OR_WATCHER in kinds["test"]:
        return next(iter(whole or recorded), None)
    # npm's placeholder says that there are no tests. A script that only fails is a failing suite.
    only_fails = re.fullmatch(r"exit [1-9]\d*", scripts.get("test", "").strip())
    if only_fails or kinds["test"] - {StepKind.NOTHING, StepKind.LINT}:
        return "test"
    return next(iter(whole), "test" if StepKind.LINT in kinds["test"] else None)
