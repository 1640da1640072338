"""What a language supplies. Subclass `Language` in its own folder, and add it to `registry.LANGUAGES`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pdks_verify.environment.toolchain import Toolchain
from pdks_verify.runners.runner import Runner
from pdks_verify.suites import SuiteLayout

if TYPE_CHECKING:
    from pdks_core.snapshot import Snapshot
    from pdks_verify.api.language import ApiLanguage
    from pdks_verify.differential.language import SearchLanguage
    from pdks_verify.differential.search_context import SearchContext
    from pdks_verify.mutation.plan import MutationPlanner
    from pdks_verify.static.faults import StaticChecks


class Language:
    """Gathers one language's parts. Only `name`, `runner` and `layout` are required.

    The code that uses a part is handed the languages, and knows them by a protocol of its own. The
    methods import what they return, so that a run loads only what it uses.
    """

    name: str
    """As `file_kinds.language_of` gives it."""
    runner: type[Runner]
    layout: SuiteLayout
    toolchain: Toolchain = Toolchain()

    def static_checks(self) -> StaticChecks | None:
        """Return the checks that need no test."""
        return None

    def api(self, snapshot: Snapshot) -> ApiLanguage[Any] | None:
        """Return what the API probe needs to find and show the breaks of this change."""
        return None

    def differential(self, search: SearchContext) -> SearchLanguage | None:
        """Return what the differential probe needs to run base and head on the same inputs."""
        return None

    def mutation(self, search: SearchContext) -> MutationPlanner:
        """Return what plans the mutants of the changed lines, and chooses the tests for each."""
        from pdks_verify.mutation.planner import ParsedPlanner

        return ParsedPlanner(search, self.name)
