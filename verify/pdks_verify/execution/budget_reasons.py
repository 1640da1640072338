"""The reasons that the searches give for what they did not reach."""

from collections.abc import Sequence

from pdks_core.text import some_of

NO_SANDBOX = "there is no sandbox"
OUT_OF_TIME = "out of time"


def left_for_lack_of_time(names: Sequence[str]) -> list[str]:
    """Return one row of `not_reached` for these names, or none if there are no names."""
    return [f"{some_of(list(names))} ({OUT_OF_TIME})"] if names else []
