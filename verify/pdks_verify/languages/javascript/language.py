"""Gather the parts of JavaScript."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pdks_verify.languages.base import Language
from pdks_verify.languages.javascript.packages import SUFFIXES
from pdks_verify.languages.javascript.runner import NodeRunner
from pdks_verify.languages.javascript.toolchain import NodeToolchain
from pdks_verify.suites import SuiteLayout

if TYPE_CHECKING:
    from pdks_core.snapshot import Snapshot
    from pdks_verify.api.language import ApiLanguage
    from pdks_verify.differential.language import SearchLanguage
    from pdks_verify.differential.search_context import SearchContext
    from pdks_verify.mutation.plan import MutationPlanner
    from pdks_verify.static.faults import StaticChecks


class JavaScript(Language):
    """Supports node:test, Jest, Vitest, Mocha, static checks and the search, for TypeScript too."""

    name = "JavaScript"
    runner = NodeRunner
    layout = SuiteLayout(("package.json",), r"^\s*(it|test)(\.\w+)*\(", shown_as="Node")
    toolchain = NodeToolchain()

    def static_checks(self) -> StaticChecks:
        from pdks_verify.languages.javascript.static.checks import CHECKS

        return CHECKS

    def api(self, snapshot: Snapshot) -> ApiLanguage[Any] | None:
        if not any(
            it.old_path and it.old_path.endswith((*SUFFIXES, "package.json")) for it in snapshot.changes
        ):
            return None
        from pdks_verify.languages.javascript.api.language import JavaScriptApi

        return JavaScriptApi(snapshot)

    def differential(self, search: SearchContext) -> SearchLanguage:
        from pdks_verify.languages.javascript.differential.language import JavaScriptSearch

        return JavaScriptSearch(search)

    def mutation(self, search: SearchContext) -> MutationPlanner:
        from pdks_verify.languages.javascript.mutation import JavaScriptPlanner

        return JavaScriptPlanner(search, self.name)
