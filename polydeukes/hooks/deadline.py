"""Answer before the host stops waiting, since it would then let the call through."""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` builds enums, a twentieth of a call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

SECONDS = 30
SECONDS_WITH_GATES = 780
"""Their runs may take ten minutes. The hooks are registered with fifteen."""


class OverdueError(BaseException):
    """The hook ran out of time. It is no Exception, so that no handler on the way takes it for its own."""


def start(seconds: int | None = None) -> None:
    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, _overdue)
        signal.alarm(seconds or SECONDS)


def stop() -> None:
    if hasattr(signal, "alarm"):
        signal.alarm(0)


def within(seconds: int, work: Callable[[], Result]) -> Result:
    """Do work that the answer can do without. Its seconds do not count against the hook's own."""
    left = signal.alarm(0) if hasattr(signal, "alarm") else 0
    start(seconds)
    try:
        return work()
    finally:
        stop()
        if left:
            start(left)


def _overdue(*_: object) -> None:
    raise OverdueError("It ran out of time.")
