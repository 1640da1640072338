"""Choose the tests for a mutant of Rust: those of its crate and of the crates that depend on it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pdks_verify.languages.rust.packages import with_dependents
from pdks_verify.mutation.plan import BatchOfTests
from pdks_verify.mutation.planner import ParsedPlanner
from pdks_verify.runners.layout import manifests_above
from pdks_verify.sandbox.shell import quote

_ALL_CRATES = re.compile(r"((?:cd \S+ && )?cargo test)(?: --workspace| --all)?")


class RustPlanner(ParsedPlanner):
    """Narrows a plain `cargo test` of a workspace."""

    may_run_a_stale_build = False

    def covering(self, whole: BatchOfTests, path: str) -> Sequence[BatchOfTests]:
        command = _ALL_CRATES.fullmatch(whole.suite.command)
        tested = {self._crate_of(test.file) for test in whole.head.passes.values() if test.file}
        crates = [it for it in with_dependents(self._crate_of(path), self.tree) if it.folder in tested]
        if command is None or len(crates) in (0, len(tested)):
            return ()
        narrowed = " ".join([command[1], *(f"-p {quote(it.name)}" for it in crates)])
        return [replace(whole, suite=replace(whole.suite, command=narrowed), is_narrowed=True)]

    def _crate_of(self, path: str) -> str:
        return next(manifests_above(path, "Cargo.toml", self.tree), "")
