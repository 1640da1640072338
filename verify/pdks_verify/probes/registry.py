"""List the probes, one row each. The searches share the budget, which starts when the suite has run."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib import import_module

from pdks_verify.context import RunContext
from pdks_verify.execution.checks import project_checks
from pdks_verify.file_kinds import suite_language_of
from pdks_verify.probe_result import ProbeResult, combined
from pdks_verify.probes import base_tests, checks, given_claims
from pdks_verify.runners.report import Report
from pdks_verify.search_names import Search
from pdks_verify.static import probe as static
from pdks_verify.verdict import ProbeCoverage

SEARCHES: dict[Search, str] = {
    "responses": "languages.python.responses.probe",
    "differential": "differential.probe",
    "api": "api.probe",
    "mutation": "mutation.probe",
    "hollow-tests": "probes.hollow_tests",
}
"""Modules with `async def probe(search: SearchContext) -> ProbeResult`. They load only with a budget."""
_OF_PYTHON: tuple[Search, ...] = ("differential", "api", "mutation")
_NO_PYTHON = "everything: the Python tests could not start"


async def search(context: RunContext) -> ProbeResult:
    """Run this shard's searches side by side, on one clock."""
    settings, executor = context.settings, context.executor
    checks = project_checks(executor)
    names = context.shard.turns(dict.fromkeys(settings.probes), after=len(checks))
    if not (settings.budget and names):
        return ProbeResult()
    from pdks_verify.differential.search_context import SearchContext

    reports = await asyncio.gather(*(executor.test_head(check.suite) for check in checks))
    shared = SearchContext(context)
    of_python = [
        report
        for check, report in zip(checks, reports, strict=True)
        if check.suite.runner.id == "python" and check.suite.runner.recognises(check.suite.command)
    ]
    unable = _OF_PYTHON if of_python and all(map(could_not_start, of_python)) else ()
    if any(suite_language_of(change.path) == "JavaScript" for change in context.snapshot.changes):
        unable = tuple(name for name in unable if name not in ("differential", "api"))
    if {suite_language_of(change.path) for change in context.snapshot.changes} - {"Python", None}:
        unable = tuple(name for name in unable if name != "mutation")
    has_python = any(change.path.endswith(".py") for change in context.snapshot.changes)
    not_run = [
        ProbeCoverage(name=name, did="did not run", not_reached=(_NO_PYTHON,))
        for name in names
        if name in unable and has_python
    ]
    modules = [import_module(f"pdks_verify.{SEARCHES[name]}") for name in names if name not in unable]
    found = combined(await asyncio.gather(*(module.probe(shared) for module in modules)))
    cases = [replace(case, is_distinct=True) for case in found.cases]
    return replace(found, cases=cases, coverage=[*not_run, *found.coverage])


def could_not_start(report: Report) -> bool:
    """Return whether the suite failed before its first test. One that has no tests did start."""
    if report.exit_code == 0 or any(test.name for test in report.tests):
        return False
    return bool(report.failures) or not report.complete


PROBES: tuple[Callable[[RunContext], Awaitable[ProbeResult]], ...] = (
    checks.probe,
    base_tests.probe,
    static.probe,
    search,
    given_claims.probe,
)
