"""One event, as gates see it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.findings import Analysis, Command

MAIN_ACTOR = "session"
STOPS = ("stop", "subagent_stop")
BLOCKING_EVENTS = (
    "prompt",
    "pre_edit",
    "pre_command",
    "pre_commit",
    *STOPS,
    "git:pre_commit",
    "git:commit_msg",
)


class Occasion:
    def __init__(self, event: str, actor: str = MAIN_ACTOR, *, path: str = "", line: str = "") -> None:
        self.event = event
        self.actor = actor
        self.path = path
        self.line = line
        self.agent_id = ""
        self.analysis: Analysis | None = None
        self.exit_code: int | None = None
        self.message = ""
        self.can_block = event in BLOCKING_EVENTS
        """False also for an edit that is judged after a command has made it."""


def is_commit(command: Command) -> bool:
    return command.words[:2] == ["git", "commit"] and command.words[2:3] not in (
        ["--dry-run"],
        ["--help"],
        ["-h"],
    )


def commits(analysis: Analysis) -> bool:
    """A line that does not parse is searched loosely."""
    return any(map(is_commit, analysis.commands)) or any(
        "commit" in span.partition("git")[2] for span in analysis.unread
    )
