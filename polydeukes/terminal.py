"""Ask the person who runs git a question. Git gives a hook no keyboard, so it goes through /dev/tty."""

import os

from pdks_core.text import for_terminal

_TERMINAL = "/dev/tty"


def is_attended() -> bool:
    """Tell whether a question would be seen and could be answered.

    An editor or a script that captures git's output may have a terminal, but nobody who looks at it. A job
    in the background would be stopped for reading it.
    """
    try:
        with open(_TERMINAL, "r+b", buffering=0) as terminal:
            return os.isatty(2) and os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def agrees(question: str) -> bool:
    """Ask, and take anything but a yes for no."""
    try:
        with open(_TERMINAL, "r+b", buffering=0) as terminal:
            terminal.write(f"{for_terminal(question)} [y/N] ".encode(errors="backslashreplace"))
            return terminal.readline().strip().lower() in (b"y", b"yes")
    except OSError:
        return False
