"""The results of analysing a shell line. They are plain classes: a hook has no time for dataclasses."""

from __future__ import annotations

from pdks_covenant.shell.options import CommandOptions
from pdks_covenant.shell.state import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.sweeps import Sweep

CONTENT, REMOVAL, ATTRIBUTES = "content", "removal", "attributes"


class Command:
    """One simple command, wherever it stands: in a chain, a substitution, a function or `bash -c`."""

    def __init__(self, written: str, spellings: list[str], words: list[str], cwd: str | None) -> None:
        self.written = written
        """Its source text, trimmed, with its redirections."""
        self.spellings = spellings
        """Its unquoted words joined by spaces: first as typed, then as each wrapper comes off."""
        self.words = words
        """What really runs: no assignments, wrappers or global git options, and the program's base name."""
        self.arguments = words[1:]
        """The words after the program, with what the line does not decide still marked as unknown."""
        self.git_options = CommandOptions([])
        """Those before git's subcommand."""
        self.environment: dict[str, str] = {}
        """The variables that the line passes to it."""
        self.cwd = cwd
        """Absolute, after `cd` and `git -C`. None if unknown."""
        self.decides_exit = False
        """Whether the line's success proves that this command succeeded."""
        self.is_reached = True
        """False in code that cannot run."""
        self.always_runs = True
        """False if the line may go on without having run it."""
        self.is_plain = True
        """False if it has an expansion, a glob or a redirection."""
        self.chains: list[list[Command]] = []
        """For each `&&` chain that it stands in, the commands whose failure would end that."""
        self.falls_back_from: list[Command] = []
        """The commands before the `||` that it follows."""
        self.stdin, self.stdout = Stream(), Stream()
        """Two commands that a pipe joins share one stream."""

    def needs(self, earlier: Command) -> bool:
        """Return whether this command runs only if the earlier one succeeded."""
        return earlier.decides_exit or any(earlier in chain for chain in self.chains)


class Write:
    """One effect of a command on one path."""

    def __init__(self, path: str, effect: str, by: str, *, recursive: bool = False) -> None:
        self.path = path
        """Absolute. Links among its folders are resolved, and a link at its end if the program follows it."""
        self.effect = effect
        """CONTENT creates or changes it, REMOVAL deletes it or moves it away, ATTRIBUTES leaves its bytes."""
        self.by = by
        """The program's name, or `redirect`."""
        self.recursive = recursive
        """Whether everything below the path is affected too."""
        self.text: str | None = None
        """What is written, where the line alone decides it."""
        self.appends = False
        self.replaces = False
        """True if a file was there, and its content is written."""
        self.finds_nothing = False
        """True if the program needs something at the path (`rm`, `sed -i`, `chmod`) and nothing is there."""
        self.is_exact = True
        """False if only the leading folders are known: `logs/$(date).txt` keeps the rest as typed."""
        self.sweep: Sweep | None = None
        """Set if the program may leave the file as it is."""


class Removal:
    """A path that a command is told to delete or move away, whether or not it is known or there."""

    def __init__(self, command: Command, word: str, path: str | None, *, recursive: bool) -> None:
        self.command = command
        self.word = word
        self.path = path
        self.recursive = recursive
        self.moves_to: str | None = None
        """Where it goes, if it is moved. Empty if that is unknown."""


class Analysis:
    """What a line runs and writes, and what could not be worked out."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.writes: list[Write] = []
        self.removals: list[Removal] = []
        self.devices: list[str] = []
        """The paths below `/dev` and `/proc` that it writes, which are not among `writes`."""
        self.maybe_found: list[str] = []
        """The paths that a `find` may pick by a test that we cannot make. Its actions get an unknown `{}`."""
        self.unknown: list[str] = []
        """The commands that may write somewhere that the line does not show."""
        self.unread: list[str] = []
        """Spans that do not parse."""

    @property
    def spellings(self) -> list[str]:
        return [each for command in self.commands for each in command.spellings]
