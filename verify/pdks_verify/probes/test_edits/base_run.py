"""One check's run of base's tests against head's code."""

from dataclasses import dataclass

from pdks_core.git.objects import Tree
from pdks_verify.execution.checks import Check
from pdks_verify.runners.report import Report


@dataclass(frozen=True, kw_only=True)
class BaseTestsRun:
    """The report of base's tests on head's code, beside that of head's own tests."""

    check: Check
    paths: tuple[str, ...]
    tree: Tree
    """Head's code with base's version of `paths`."""
    report: Report
    """The run on `tree`."""
    head: Report
