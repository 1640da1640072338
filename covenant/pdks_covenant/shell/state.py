"""Model what a shell remembers between commands, and what surrounds a command while it runs."""

from __future__ import annotations

from pdks_covenant.shell import limits
from pdks_covenant.shell.unknowns import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.syntax.nodes import Node

    Value = str | list[str] | None


class State:
    """One way that the line may have gone so far."""

    def __init__(self, cwd: str | None, variables: dict[str, Value]) -> None:
        self.cwd = cwd
        self.variables = variables
        """None is known to be unset. A missing name may hold anything."""
        self.exported = frozenset(variables)
        self.arguments = [UNKNOWN]
        self.functions: dict[str, Node] = {}
        self.options: frozenset[str] = frozenset()
        self.folder_stack: tuple[str | None, ...] = ()
        self.shadowed: dict[str, Value] = {}
        """What `local` hid in the running function."""
        self.stand_ins: dict[str, str] = {}
        """For a variable that runs through a listing: its value, once a file's content picks among them."""
        self.jump = ""
        """`exit`, `return`, `break` or `continue`, until it arrives."""
        self.succeeded: bool | None = True

    def copy(self) -> State:
        twin = State.__new__(State)
        vars(twin).update(vars(self), variables=dict(self.variables))
        return twin

    def text_of(self, name: str, default: str = UNKNOWN) -> str:
        value = self.variables.get(name, default)
        return (value[0] if isinstance(value, list) else value) if value else ""

    def is_like(self, other: State) -> bool:
        return {**vars(self), "succeeded": None} == {**vars(other), "succeeded": None}


def by_outcome(states: list[State]) -> tuple[list[State], list[State]]:
    """Return the states whose last command succeeded, and those where it failed. One in doubt is in both."""
    passed: list[State] = []
    failed: list[State] = []
    for state in states:
        if state.succeeded is None and not state.jump:
            failed.append(state.copy())
            failed[-1].succeeded, state.succeeded = False, True
        (passed if state.succeeded else failed).append(state)
    return passed, failed


def merged(states: list[State]) -> list[State]:
    kept: list[State] = []
    for state in states:
        twin = next((other for other in kept if other.is_like(state)), None)
        if twin is None and len(kept) >= limits.STATES:
            twin = next((other for other in reversed(kept) if other.jump == state.jump), None)
            if twin:
                _forget_differences(twin, state)
        if twin is None:
            kept.append(state)
        elif twin.succeeded != state.succeeded:
            twin.succeeded = None
    return kept


def _forget_differences(state: State, other: State) -> None:
    for name in state.variables.keys() | other.variables.keys():
        if state.variables.get(name) != other.variables.get(name):
            state.variables[name] = UNKNOWN
    if state.cwd != other.cwd:
        state.cwd = None
    if state.arguments != other.arguments:
        state.arguments = [UNKNOWN]


def common_outcome(states: list[State]) -> bool | None:
    outcomes = {state.succeeded for state in states}
    return outcomes.pop() if len(outcomes) == 1 else None


TERMINAL = "/dev/tty"


class Stream:
    """The text that flows through a pipe, as far as it is known."""

    def __init__(self, text: str = "", *, takes_listings: bool = False, file: str = "") -> None:
        self.text = text
        self.file = file
        """The file that it is redirected from or to, as typed; TERMINAL for what the caller gets to see."""
        self.takes_listings = takes_listings
        """Whether anything will use names read from the disk. If not, `find` and `ls` need not look."""

    def add(self, text: str) -> None:
        self.text += text if len(self.text) + len(text) < limits.VALUE_LENGTH else UNKNOWN


class Context:
    """What surrounds a command: its streams, and whether it decides the line's exit status."""

    def __init__(self, stdin: Stream, stdout: Stream, decides_exit: bool = False) -> None:
        self.stdin = stdin
        self.stdout = stdout
        self.decides_exit = decides_exit

    def deciding(self, decides_exit: bool) -> Context:
        return Context(self.stdin, self.stdout, decides_exit)
