"""Gather the parts of Rust."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pdks_verify.languages.base import Language
from pdks_verify.languages.rust.runner import CargoRunner
from pdks_verify.languages.rust.toolchain import RustToolchain
from pdks_verify.suites import SuiteLayout

if TYPE_CHECKING:
    from pdks_verify.differential.search_context import SearchContext
    from pdks_verify.mutation.plan import MutationPlanner
    from pdks_verify.static.faults import StaticChecks


class Rust(Language):
    """Supports `cargo test`, and checks that each changed file parses."""

    name = "Rust"
    runner = CargoRunner
    toolchain = RustToolchain()
    layout = SuiteLayout(("Cargo.toml",), r"#\[(\w+::)?test")

    def static_checks(self) -> StaticChecks:
        from pdks_verify.languages.rust.static import CHECKS

        return CHECKS

    def mutation(self, search: SearchContext) -> MutationPlanner:
        from pdks_verify.languages.rust.mutation import RustPlanner

        return RustPlanner(search, self.name)
