"""Gather the parts of Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pdks_verify.languages.base import Language
from pdks_verify.languages.python.runner import PythonRunner
from pdks_verify.languages.python.toolchain import PythonToolchain
from pdks_verify.suites import SuiteLayout

if TYPE_CHECKING:
    from pdks_core.snapshot import Snapshot
    from pdks_verify.api.language import ApiLanguage
    from pdks_verify.differential.language import SearchLanguage
    from pdks_verify.differential.search_context import SearchContext
    from pdks_verify.mutation.plan import MutationPlanner
    from pdks_verify.static.faults import StaticChecks


class Python(Language):
    """Supports pytest and unittest, static checks and the differential search."""

    name = "Python"
    runner = PythonRunner
    layout = SuiteLayout(("pyproject.toml", "setup.py", "setup.cfg", "manage.py"), r"\bdef test")
    toolchain = PythonToolchain()

    def static_checks(self) -> StaticChecks:
        from pdks_verify.languages.python.static.checks import CHECKS

        return CHECKS

    def api(self, snapshot: Snapshot) -> ApiLanguage[Any] | None:
        if not any(it.old_path and it.old_path.endswith(".py") for it in snapshot.changes):
            return None
        from pdks_verify.languages.python.api.language import PythonApi

        return PythonApi(snapshot)

    def differential(self, search: SearchContext) -> SearchLanguage:
        from pdks_verify.languages.python.differential.language import PythonSearch

        return PythonSearch(search)

    def mutation(self, search: SearchContext) -> MutationPlanner:
        from pdks_verify.languages.python.mutation.planner import PythonPlanner

        return PythonPlanner(search)
