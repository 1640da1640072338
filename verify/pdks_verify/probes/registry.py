"""One row per probe. The searches share the budget, which starts when the suite has run."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib import import_module

from pdks_verify.cases import Case
from pdks_verify.context import RunContext
from pdks_verify.execution.checks import project_checks
from pdks_verify.probes import base_tests, checks
from pdks_verify.runners.report import Report
from pdks_verify.settings import Search

PROBES: tuple[Callable[[RunContext], Awaitable[list[Case]]], ...] = (checks.probe, base_tests.probe)
SEARCHES: dict[Search, str] = {
    "differential": "differential.probe",
    "api": "languages.python.api.probe",
    "mutation": "languages.python.mutation.probe",
    "hollow-tests": "probes.hollow_tests",
}
"""Modules with `async def probe(expedition) -> list[Case]`, which load only when there is a budget."""
_OF_PYTHON: tuple[Search, ...] = ("differential", "api", "mutation")


async def search(context: RunContext) -> list[Case]:
    settings, executor = context.settings, context.executor
    checks = project_checks(executor)
    names = context.shard.turns(dict.fromkeys(settings.probes), after=len(checks))
    if not (settings.budget and names):
        return []
    from pdks_verify.differential.search_context import SearchContext

    reports = await asyncio.gather(*(executor.test_head(check.suite) for check in checks))
    expedition = SearchContext(context)
    of_python = [
        report
        for check, report in zip(checks, reports, strict=True)
        if check.suite.runner.id == "python" and check.suite.runner.recognises(check.suite.command)
    ]
    if of_python and all(map(could_not_start, of_python)):
        has_python = any(change.path.endswith(".py") for change in context.snapshot.changes)
        for name in (name for name in names if name in _OF_PYTHON and has_python):
            expedition.account(name, "did not run", ["everything: the Python tests could not start"])
        names = [name for name in names if name not in _OF_PYTHON]
    modules = [import_module(f"pdks_verify.{SEARCHES[name]}") for name in names]
    found = await asyncio.gather(*(module.probe(expedition) for module in modules))
    return [replace(case, is_distinct=True) for result in found for case in context.record(result)]


def could_not_start(report: Report) -> bool:
    """Return whether the suite failed before its first test. One that has no tests did start."""
    if report.exit_code == 0 or any(test.name for test in report.tests):
        return False
    return bool(report.failures) or not report.complete
