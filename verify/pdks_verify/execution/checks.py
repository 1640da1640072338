"""The project's checks: those of the config, or else those that base's tree shows."""

from dataclasses import dataclass
from functools import lru_cache

from pdks_verify.execution.executor import Executor, Suite


@dataclass(frozen=True)
class Check:
    """One of the project's suites, under the id that reports show."""

    id: str
    suite: Suite
    is_optional: bool = False
    """Detected, but for a language that the change leaves alone."""


@lru_cache(maxsize=4)
def project_checks(executor: Executor) -> tuple[Check, ...]:
    if executor.settings.checks is not None:
        return tuple(Check(check.id, executor.suite(check.run)) for check in executor.settings.checks)
    snapshot = executor.snapshot
    suites = [
        Suite(command, runner)
        for runner in executor.environment.runners_in_use
        if (command := runner.detect(snapshot.base) or runner.detect(snapshot.head))
    ]
    touched = [
        s for s in suites if any(change.path.endswith(s.runner.suffixes) for change in snapshot.changes)
    ]
    return tuple(
        Check("tests" if len(suites) == 1 else suite.runner.id, suite, bool(touched) and suite not in touched)
        for suite in suites
    )
