"""When each stage of the search must end, so that its trials still fit into the budget."""

import math
from dataclasses import dataclass

_TRIAL_SECONDS = 6
"""Of processor time, for the runs of one proof on both sides."""
_LEAST_FOR_TRIALS, _MOST_FOR_TRIALS = 0.2, 0.4
_EARLIEST_TRIAL = 0.4


@dataclass(frozen=True)
class Schedule:
    """The shares of the budget by which the stages end."""

    seeding: float
    exploring: float
    exploring_in_vain: float
    """While no difference is a surprise, so that there is little to confirm."""
    last_answer: float
    confirming: float


def schedule_for(seconds: float, processor_share: float = 1, proof_seconds: float = 0) -> Schedule:
    """Return the schedule. A small budget or a busy machine leaves the trials a larger share.

    So does a runner that takes `proof_seconds` to run a proof on one side.
    """
    needed = _TRIAL_SECONDS / max(seconds * min(processor_share, 1), _TRIAL_SECONDS)
    end = 1 - min(max(needed, _LEAST_FOR_TRIALS), _MOST_FOR_TRIALS)
    last_start = 1 - 2 * proof_seconds / max(seconds, 1)
    if last_start < _EARLIEST_TRIAL:
        # No trial fits, so only a surprise, whose trial is never cut, is a reason to end early.
        end = 1 - _LEAST_FOR_TRIALS
        return Schedule(0.55 * end, 0.75 * _EARLIEST_TRIAL, 0.87 * end, 0.92 * end, end)
    return Schedule(0.55 * end, 0.75 * min(end, last_start), min(0.87 * end, last_start), 0.92 * end, end)


def seconds_for_one_file(suite_seconds: float, files: int) -> float:
    """Estimate how long a runner takes for one short file, from its time for a suite.

    That lies between all of the time, if it went into starting, and one file's share, if none did.
    """
    return suite_seconds / math.sqrt(max(files, 1))
