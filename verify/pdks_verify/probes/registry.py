from collections.abc import Awaitable, Callable

from pdks_verify.cases import Case
from pdks_verify.inquiry import Inquiry
from pdks_verify.probes import base_tests, checks

PROBES: tuple[Callable[[Inquiry], Awaitable[list[Case]]], ...] = (checks.probe, base_tests.probe)
