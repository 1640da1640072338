"""Register our hooks in Claude Code's settings for every project."""

from pathlib import Path

from polydeukes.hosts.claude_code import LAUNCHER, USER_SETTINGS
from polydeukes.hosts.claude_code.adapter import ClaudeCodeAdapter


class ClaudeCodeUserAdapter(ClaudeCodeAdapter):
    """The registration in a user's home. It runs a copy of the plugin's launcher, which lies beside it."""

    @property
    def init_command(self) -> str:
        return f"`pdks adapter {self.name} init --user`"

    @property
    def settings(self) -> Path:
        return self.home() / USER_SETTINGS

    @property
    def launcher(self) -> Path:
        return self.home() / LAUNCHER

    def command(self, event: str, source: str = "") -> str:
        """Pass if the launcher is absent, as where only the settings were copied to another machine."""
        home = f"${{{self.host.home_variable}:-$HOME/{self.host.home_folder}}}"
        return f'set -- "{home}/{LAUNCHER}"; [ ! -f "$1" ] || sh "$1" user {event}'

    def is_our_command(self, command: object) -> bool:
        return super().is_our_command(command) or (isinstance(command, str) and LAUNCHER in command)


USER_ADAPTER = ClaudeCodeUserAdapter()
