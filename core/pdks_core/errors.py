"""The errors that are shown to the user as messages."""


class PdksError(Exception):
    """A failure that the user can act on. It is shown as a message, never as a traceback."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause
        self.fix = fix


class InputError(PdksError):
    """The input cannot be read, as opposed to judged and found wanting."""
