"""Describe an event as gates see it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.findings import Analysis, Command

MAIN_ACTOR = "session"
BRANCH_CHANGE = "branch_change"
"""The event of `protected_branches`: a line would change the branch that the facts name."""
STOPS = ("stop", "subagent_stop")
BLOCKING_EVENTS = (
    "prompt",
    "pre_read",
    "pre_edit",
    "pre_command",
    BRANCH_CHANGE,
    "pre_commit",
    *STOPS,
    "git:pre_commit",
    "git:commit_msg",
    "git:pre_push",
)


class GateEvent:
    """One event of an agent or of git, with what conditions may ask about it."""

    def __init__(self, event: str, actor: str = MAIN_ACTOR, *, path: str = "", line: str = "") -> None:
        self.event = event
        self.actor = actor
        self.path = path
        self.line = line
        self.agent_id = ""
        self.tool_names: list[str] = []
        """What the tool is called on every host, and then on this one."""
        self.analysis: Analysis | None = None
        self.exit_code: int | None = None
        self.message = ""
        self.pushed: list[str] = []
        """In git's pre-push hook: the commit that each ref moves to."""
        self.git_actions: set[str] = set()
        """Words of the condition `git` that hold besides those that `analysis` shows, as in git's hooks."""
        self.can_block = event in BLOCKING_EVENTS
        """False also for an edit that is judged after a command has made it."""

    @property
    def subject(self) -> str:
        """Return what the log names: the path, the tool if that runs no line, or else the event."""
        return self.path or (self.tool_names[0] if self.tool_names and not self.line else self.event)


def is_commit(command: Command) -> bool:
    """Return whether this is a `git commit` that is meant to commit."""
    if command.words[:2] != ["git", "commit"]:
        return False
    from pdks_covenant.git.commands import GitCommand

    return GitCommand(command).does("commit")


def commits(analysis: Analysis) -> bool:
    """Return whether the line commits. A line that does not parse is searched loosely."""
    return any(map(is_commit, analysis.commands)) or any(
        "commit" in span.partition("git")[2] for span in analysis.unread
    )
