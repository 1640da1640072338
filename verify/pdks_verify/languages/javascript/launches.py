"""Decide how a test file is started: as a configured check starts its framework, or as its package does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pdks_core.git.objects import Tree
from pdks_core.shell_words import SplitWord
from pdks_verify.languages.javascript.builds import builds_before_tests
from pdks_verify.languages.javascript.managers import WITHOUT_A_MANAGER, run_program
from pdks_verify.languages.javascript.packages import Setup, imported_framework, setup_for
from pdks_verify.languages.javascript.scripts import BUILD_SCRIPT, MANAGERS, Step, StepKind
from pdks_verify.runners.layout import in_folder, starting_folder
from pdks_verify.runners.projects import contains
from pdks_verify.sandbox.shell import quote

_IN_ONE_WORD = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\$\([^()]*\)|>&\d""")
_MORE_THAN_A_LIST = re.compile(r"[`;|()\n]|(?<!&)&(?!&)")
"""Anything but plain commands joined by `&&`, whose parts cannot be copied one by one."""


@dataclass(frozen=True)
class Preparation:
    """A command that runs before the tests."""

    command: str
    is_a_build: bool = True
    """Otherwise it only sets a variable or writes a file."""


@dataclass(frozen=True)
class Launch:
    """A framework's set-up, and all that it takes to start it."""

    setup: Setup
    start: tuple[str, ...]
    """The words that start an installed program."""
    before: tuple[Preparation, ...]
    written: tuple[SplitWord, ...] = ()
    """The check's command for the framework, if it is that which is followed."""

    def program(self, name: str) -> list[str]:
        """Return the words that start a program. The check's own path to it spares the start of npx."""
        return [it.text for it in self.written if it.text.endswith(f".bin/{name}")][:1] or [*self.start, name]

    def shell_words(self, words: Iterable[str]) -> str:
        """Quote the words, but leave the check's variables for the shell to fill in."""
        with_variables = {it.text: it.written for it in self.written if "$" in it.text}
        return " ".join(with_variables.get(it) or quote(it) for it in words)

    def command(self, last: str, *, with_builds: bool = True) -> str:
        """Return the command for the repository's root that prepares and then runs `last`."""
        before = (it.command for it in self.before if with_builds or not it.is_a_build)
        return in_folder(self.setup.folder, " && ".join([*before, last]))


def launch_for(path: str, tree: Tree, checks: Sequence[str] = ()) -> Launch:
    """Prefer a check that starts a framework itself, as that way is known to work.

    If a check runs the package's scripts, only its own framework and folder will do.
    """
    own, imported = setup_for(path, tree), imported_framework(tree.text(path) or "")
    near = [it for it in checks if contains(starting_folder(it), path)]
    direct = [launch for it in near for launch in _in_check(it)]
    is_only_way = not any(_calls_a_manager(step) and _may_test(step) for it in near for step, _ in _steps(it))

    def misfit(launch: Launch) -> tuple[bool, bool]:
        return launch.setup.framework != own.framework, launch.setup.folder != own.folder

    for launch in sorted(direct, key=misfit):
        if not any(misfit(launch)) or (is_only_way and imported in (None, launch.setup.framework)):
            return launch
    builds = map(Preparation, builds_before_tests(own.folder, tree))
    return Launch(own, tuple(run_program(own.folder, tree)), tuple(builds))


def _in_check(check: str) -> Iterator[Launch]:
    folder, before = starting_folder(check), list[Preparation]()
    for step, words in _steps(check)[bool(folder) :]:
        written = " ".join(it.written for it in words)
        if step.words[0] == "cd" or _MORE_THAN_A_LIST.search(_masked(check)):
            return
        if _calls_a_manager(step):
            before += [Preparation(written)] * any(map(BUILD_SCRIPT.match, step.words))
        elif step.framework:
            yield Launch(Setup(step.framework, folder, step.words), WITHOUT_A_MANAGER, tuple(before), words)
        elif step.kind in (StepKind.OTHER, StepKind.NOTHING):
            before.append(Preparation(written, step.kind is StepKind.OTHER and step.words[0] != "export"))


def _steps(check: str) -> list[tuple[Step, tuple[SplitWord, ...]]]:
    masked, word = _masked(check), re.compile(r"\S+")
    commands = (
        tuple(SplitWord(check[it.start() : it.end()], 0) for it in word.finditer(masked, *part.span()))
        for part in re.finditer(r"[^&]+", masked)
    )
    return [(Step(tuple(it.text for it in words), ()), words) for words in commands if words]


def _masked(check: str) -> str:
    """Return the check with letters in place of what is quoted, so that its operators can be found."""
    return _IN_ONE_WORD.sub(lambda found: "x" * len(found[0]), check.rstrip())


def _calls_a_manager(step: Step) -> bool:
    return not {*MANAGERS, "bun"}.isdisjoint(step.words)


def _may_test(step: Step) -> bool:
    return not any(BUILD_SCRIPT.match(it) or it.startswith("lint") for it in step.words)
