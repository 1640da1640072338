"""Answer before the host stops waiting, since it would then let the call through."""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` builds enums, a twentieth of a call

SECONDS = 30


class OverdueError(BaseException):
    """Not an Exception, so that no handler on the way takes it for its own."""


def start() -> None:
    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, _overdue)
        signal.alarm(SECONDS)


def stop() -> None:
    if hasattr(signal, "alarm"):
        signal.alarm(0)


def _overdue(*_: object) -> None:
    raise OverdueError(f"It took more than {SECONDS} seconds.")
