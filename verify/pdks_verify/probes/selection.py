"""The project's checks: those of the config, or else those that base's tree shows."""

from dataclasses import dataclass
from functools import lru_cache

from pdks_verify.lab import Lab, Suite


@dataclass(frozen=True)
class Check:
    id: str
    suite: Suite
    is_optional: bool = False
    """Detected, but for a language that the change leaves alone."""


@lru_cache(maxsize=4)
def project_checks(lab: Lab) -> tuple[Check, ...]:
    if lab.settings.checks is not None:
        return tuple(Check(check.id, lab.suite(check.run)) for check in lab.settings.checks)
    snapshot = lab.snapshot
    suites = [
        Suite(command, runner)
        for runner in lab.environment.runners_in_use
        if (command := runner.detect(snapshot.base) or runner.detect(snapshot.head))
    ]
    touched = [
        s for s in suites if any(change.path.endswith(s.runner.suffixes) for change in snapshot.changes)
    ]
    return tuple(
        Check("tests" if len(suites) == 1 else suite.runner.id, suite, bool(touched) and suite not in touched)
        for suite in suites
    )
