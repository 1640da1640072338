"""Decide which results may be cached, and tell one release of our own code from another."""

import re
from functools import cache
from pathlib import Path

from pdks_core.digest import digest
from pdks_core.text import decode
from pdks_verify.runners.report import Report
from pdks_verify.sandbox.job import Ending, JobResult
from pdks_verify.sandbox.machine import names_a_machine_fault

_OWN_TIME_LIMIT = re.compile(
    r"timed out|timeout\w*( of|:| >)|TimeoutExpired|deadline ?exceeded", re.IGNORECASE
)


def is_repeatable(report: Report, outcome: JobResult) -> bool:
    """Return whether the run says something about the tree, and not about this machine today."""
    if outcome.is_disturbed or outcome.ending not in (Ending.EXITED, Ending.TIMEOUT):
        return False
    if report.exit_code == 0 and report.complete and not report.failures:
        return True
    failures = report.failures.values()
    if any(_OWN_TIME_LIMIT.search(test.message) for test in failures):
        return False
    said = (outcome.stdout, outcome.stderr, *(f"{test.message}\n{test.detail}" for test in failures))
    return not any(map(names_a_machine_fault, said))


@cache
def source_fingerprint(folder: Path = Path(__file__).parent.parent) -> str:
    """Return a hash of our own sources in the folder, without what a file manager or Python left there."""
    files = sorted(path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix != ".pyc")
    texts = (decode(path.read_bytes()) for path in files)
    return digest([decoded.text for decoded in texts if decoded])
