"""Gather the parts of Go."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pdks_verify.languages.base import Language
from pdks_verify.languages.go.runner import GoRunner
from pdks_verify.languages.go.toolchain import GoToolchain
from pdks_verify.suites import SuiteLayout

if TYPE_CHECKING:
    from pdks_verify.differential.search_context import SearchContext
    from pdks_verify.mutation.plan import MutationPlanner
    from pdks_verify.static.faults import StaticChecks


class Go(Language):
    """Supports `go test`, and checks the code that no test compiles."""

    name = "Go"
    runner = GoRunner
    toolchain = GoToolchain()
    layout = SuiteLayout(("go.mod",), r"^func Test")

    def static_checks(self) -> StaticChecks:
        from pdks_verify.languages.go.static import CHECKS

        return CHECKS

    def mutation(self, search: SearchContext) -> MutationPlanner:
        from pdks_verify.languages.go.mutation import GoPlanner

        return GoPlanner(search, self.name)
