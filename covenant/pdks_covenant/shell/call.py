"""Give a program's handler its arguments, and a way to report effects."""

from __future__ import annotations

from pdks_covenant.shell.disk import ABSENT, FOLDER
from pdks_covenant.shell.findings import CONTENT, REMOVAL, Command, Removal
from pdks_covenant.shell.programs import handler_of
from pdks_covenant.shell.state import Context, Stream
from pdks_covenant.shell.syntax.nodes import TEXT
from pdks_covenant.shell.unknowns import UNKNOWN, as_typed
from pdks_covenant.shell.wrappers import Unwrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.findings import Write
    from pdks_covenant.shell.interpreter import ShellInterpreter
    from pdks_covenant.shell.state import State, Value
    from pdks_covenant.shell.syntax.nodes import Node


class ProgramCall:
    """One run of one program, as its handler sees it."""

    name: str
    args: list[str]
    command: Command
    unwrapped: Unwrapped

    def __init__(self, shell: ShellInterpreter, node: Node, state: State, context: Context) -> None:
        self.shell = shell
        self.node = node
        self.state = state
        self.context = context
        self.disk = shell.disk
        self.cwd = state.cwd
        self.environment: dict[str, Value] = {}
        self.succeeded: bool | None = None
        self.outcomes: list[State] | None = None
        """Set by a builtin that leaves the shell in other states than its own."""
        self._has_printed = False

    def start(self, words: list[str], typed: list[str] | None = None, assignments: int = 0) -> list[State]:
        self.unwrapped = unwrapped = Unwrapped(words)
        self.environment.update(unwrapped.environment)
        self.enter_folders()
        if unwrapped.words[0] == "git" and len(unwrapped.words) > 1:
            from pdks_covenant.shell.git_aliases import expand_aliases

            expand_aliases(self)
        self.name, *self.args = unwrapped.words
        self._record(words, typed, assignments)
        if typed and words[0] in self.state.functions:
            from pdks_covenant.shell.control import call_function

            self.state.variables.update(self.environment)
            return call_function(self.shell, words, self.state, self.context)
        if not typed or not set(unwrapped.wrappers) <= {"builtin", "command", "time"}:
            original, self.state = self.state, self.state.copy()
            self._dispatch()
            original.succeeded = self.succeeded
            self.shell.may_end_early |= "exec" in unwrapped.wrappers
            return [original]
        self._dispatch()
        if self.outcomes is None:
            self.state.succeeded = self.succeeded
        return self.outcomes or [self.state]

    def enter_folders(self) -> None:
        """Change to the folders that a wrapper or `git -C` names."""
        for folder in filter(None, self.unwrapped.folders):
            self.cwd = self.path(folder)
        self.unwrapped.folders = []

    def _dispatch(self) -> None:
        cut_before = self.disk.cut_walks
        for output in self.unwrapped.outputs:
            self.write(output)
        handler_of(self.name, self.unwrapped.program)(self)
        if self.shell.failing and as_typed(self.node.source) in self.shell.failing:
            self.succeeded = False
        if not self._has_printed:
            self.print(UNKNOWN)
        if self.disk.cut_walks > cut_before:
            self.unknown()
            self.print(UNKNOWN)

    def _record(self, words: list[str], typed: list[str] | None, assignments: int) -> None:
        layers = self.unwrapped.layers
        if typed:
            layers = [typed, *(Unwrapped(typed[assignments:]).layers if typed != words else ()), *layers]
        spellings = list(dict.fromkeys(" ".join(_shown(layer)) for layer in layers))
        written = as_typed(self.node.source) if typed else spellings[0]
        command = Command(written, spellings, _shown(self.unwrapped.words) or [""], self.cwd)
        command.arguments, command.git_options = self.unwrapped.words[1:], self.unwrapped.git_options
        command.environment = self.exported_texts()
        command.decides_exit = self.context.decides_exit and not self.shell.may_end_early
        command.is_reached = not self.shell.recorder.is_muted
        command.always_runs = command.is_reached and not self.shell.is_on_one_of_several_ways
        command.is_plain = bool(typed) and _is_plain(self.node) and UNKNOWN not in "".join(words)
        command.stdin, command.stdout = self.context.stdin, self.context.stdout
        self.command = self.shell.recorder.command((self.node, bool(typed)), command)

    def run(self, words: list[str], cwd: str | None) -> None:
        """Start another program, as `xargs` and `find` do."""
        self.shell.budget.spend()
        inner = ProgramCall(self.shell, self.node, self.state, Context(Stream(""), self.stdout()))
        inner.cwd, inner.environment = cwd, dict(self.environment)
        inner.start(words)
        self.succeeded = None

    def stdout(self) -> Stream:
        self._has_printed = True
        return self.context.stdout

    def print(self, text: str) -> None:
        """Add to the program's output. A handler that never prints has unknown output."""
        self.stdout().add(text)

    def print_lines(self, lines: list[str]) -> None:
        self.print("".join([line + "\n" for line in lines]))

    def read(self, word: str = "-") -> str:
        """Return the text of stdin, or of a file that the line itself wrote."""
        if word in ("-", "/dev/stdin"):
            return self.context.stdin.text
        if word == "/dev/null":
            return ""
        path = self.path(word)
        return self.disk.text(path) if path else UNKNOWN

    def exported(self) -> dict[str, Value]:
        """Return the program's environment, as far as it is known."""
        inherited = {
            name: value for name, value in self.state.variables.items() if name in self.state.exported
        }
        return {**inherited, **self.environment, "PWD": self.cwd or UNKNOWN}

    def exported_texts(self) -> dict[str, str]:
        return {name: value for name, value in self.exported().items() if isinstance(value, str)}

    def path(self, word: str, *, follow: bool = True) -> str | None:
        return self.disk.resolve(self.cwd, word, follow=follow)

    def kind(self, word: str, *, follow: bool = True) -> str:
        path = self.path(word, follow=follow)
        return self.disk.kind(path) if path else ABSENT

    def unknown(self) -> None:
        self.shell.recorder.unknown()

    def write(self, word: str, effect: str = CONTENT, *, follow: bool = True) -> Write | None:
        return self.shell.recorder.write(self.cwd, word, effect, self.name, follow=follow)

    def change(
        self, word: str, effect: str = CONTENT, *, follow: bool = True, recursive: bool = False
    ) -> Write | None:
        """Record a write that needs something to be there already."""
        path, kind = self.path(word, follow=follow), self.kind(word, follow=follow)
        if path and not kind and ("*" in word or "?" in word):
            # A glob that matched nothing.
            return None
        if kind == FOLDER and effect in (CONTENT, REMOVAL) and not recursive:
            return None
        if write := self.write(word, effect, follow=follow):
            write.recursive, write.finds_nothing = recursive, not kind
        return write

    def remove(self, word: str, *, recursive: bool = False, moves_to: str | None = None) -> None:
        self.aim_at(word, recursive=recursive).moves_to = moves_to
        self.change(word, REMOVAL, follow=False, recursive=recursive)

    def aim_at(self, word: str, *, recursive: bool) -> Removal:
        """Record that the program is told to remove the path, though we cannot say what then happens."""
        removal = Removal(self.command, word, self.path(word, follow=False), recursive=recursive)
        if word and not self.shell.recorder.is_muted:
            self.shell.recorder.analysis.removals.append(removal)
        return removal

    def create(self, word: str, kind: str, text: str = UNKNOWN) -> None:
        """Put a folder or a link there."""
        if write := self.write(word, follow=False):
            self.disk.put(write.path, kind, text)


def _shown(words: list[str]) -> list[str]:
    return [as_typed(word) for word in words if word != UNKNOWN]


def _is_plain(node: Node) -> bool:
    return not node.redirects and all(
        part.kind == TEXT and (part.quoted or (part.text[0] != "~" and not set("*?[{") & set(part.text)))
        for word in node.words
        for part in word.parts
    )
