"""Tell the gaps that come from how the project is set up from those that the change's author can close."""

import re

from pdks_verify.reconcile.shortfalls import NOTHING_TO_CHECK_WITH

_OF_SETUP = re.compile(
    rf"^{re.escape(NOTHING_TO_CHECK_WITH)}"
    r"|^No test or probe ran a changed line|^No check ran |^There is no change to verify|` found no test\.$"
    r"|(: |, but )it needs .*(the sandbox|which git ignores)"
    r"|ran the extension that is already built"
)


def is_setup_gap(gap: str) -> bool:
    """Say whether the project has no test that could run the change, or none that runs in the sandbox."""
    return _OF_SETUP.search(gap) is not None
