"""Bound an analysis. Passing a cap is always recorded."""

from time import thread_time

LINE_LENGTH = 1_000_000
OUTLINE_LENGTH = 50_000
VALUE_LENGTH = 2_000_000
FIELDS = 20_000
BRACE_WORDS = 1_000
LOOP_ROUNDS = 1_000
NESTING = 24
STATES = 8
FOLDER_ENTRIES = 30_000
LINKS = 40
PATH_LENGTH = 4_096
STEPS = 20_000
SECONDS = 2.0
"""Of processor time, so that a busy machine gives the same answer as an idle one."""


class ExhaustedError(Exception):
    """The analysis has spent its budget."""


class AnalysisBudget:
    """The work that one analysis may still do."""

    def __init__(self) -> None:
        self._steps = STEPS
        self._deadline = thread_time() + SECONDS

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0 or thread_time() > self._deadline:
            raise ExhaustedError

    def is_low(self) -> bool:
        """Return whether loops and walks should stop, to leave enough for the commands after them."""
        return self._steps < STEPS // 2 or thread_time() > self._deadline - SECONDS / 2
