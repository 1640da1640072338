"""Account for what a run did and did not look at."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pdks_core.redaction import is_secret_file
from pdks_core.text import some_of
from pdks_verify.agents.chunks import WIDEST_LINE
from pdks_verify.agents.pool import ReviewerPool
from pdks_verify.context import RunContext
from pdks_verify.file_kinds import is_compiled_source, is_generated, is_manifest
from pdks_verify.precedent.code_units import hashes_of_read_code
from pdks_verify.reconcile.totals import VERY_LONG_LINES
from pdks_verify.trial.sandbox_causes import NOT_INSTALLED
from pdks_verify.verdict import Coverage, FileCoverage, ReviewerCoverage

if TYPE_CHECKING:
    from pdks_verify.environment.outdated import Outdated


def coverage_of(context: RunContext, panel: ReviewerPool, *, with_read_code: bool) -> Coverage:
    return Coverage(
        sandbox=context.executor.sandbox.backend.name,
        covenants=context.covenants,
        checks=tuple(context.checks),
        probes=tuple(context.probes),
        reviewers=tuple(
            ReviewerCoverage(name=name, role=role, units=units) for (role, name), units in panel.units.items()
        ),
        files=tuple(_files_if_all_were_read(context, panel.material.excluded)),
        notes=tuple(sorted(context.notes)),
        fixed=tuple(sorted(context.fixed)),
        read_code=hashes_of_read_code(context.snapshot, panel.read) if with_read_code else {},
    )


def _files_if_all_were_read(context: RunContext, excluded: dict[str, str]) -> Iterator[FileCoverage]:
    has_model = any(proposer.model for proposer in context.settings.proposers)
    for change in context.snapshot.changes:
        review, reason = "no model", excluded.get(change.path, "")
        if reason:
            review = "excluded"
        elif has_model:
            is_cut = any(len(line) > WIDEST_LINE for hunk in change.hunks for line in hunk.added)
            review, reason = ("partly read", VERY_LONG_LINES) if is_cut else ("read", "")
        old_path = change.old_path if change.status == "renamed" else None
        fields = {"path": change.path, "change": change.status, "old_path": old_path}
        yield FileCoverage.model_validate({**fields, "review": review, "reason": reason})


def account_for_copy(context: RunContext) -> None:
    """Where the copy that was tested differs from what the user has."""
    snapshot, executor = context.snapshot, context.executor
    if executor.sandbox.why_none:
        instead = "checks ran in a temporary copy with a scrubbed environment"
        context.notes.add(f"No sandbox: {instead}. {executor.sandbox.why_none}")
    if snapshot.left_out:
        context.notes.add(f"Untracked and not part of the change: {some_of(list(snapshot.left_out))}.")
    if secrets := list(filter(is_secret_file, snapshot.untracked)):
        context.notes.add(f"Kept out of the sandbox as secret: {some_of(secrets)}.")
    for path in snapshot.head.submodules:
        _account_for_submodule(context, path)
    compiled = [change.path for change in snapshot.changes if is_compiled_source(change.path)]
    if (
        compiled
        and executor.environment.checkout.ignored("*.so", "*.pyd")
        and context.settings.checks is None
    ):
        context.gaps.add(
            f"{some_of(compiled)} changed, but both sides ran the extension that is already built. "
            "Add a check that builds it to verify.checks."
        )


def account_for_pins(context: RunContext) -> None:
    """Say where the tests ran with other versions than the change asks for."""
    if not any(is_manifest(change.path) or is_generated(change.path) for change in context.snapshot.changes):
        return
    from pdks_verify.environment.outdated import outdated_installs

    # A test that missed a package has said so already.
    is_said = any(NOT_INSTALLED in gap for gap in context.gaps)
    outdated = [
        it for it in outdated_installs(context.executor.environment.checkout) if it.installed or not is_said
    ]
    for remarks, is_for_product in ((context.gaps, True), (context.notes, False)):
        if named := [_mismatch(it) for it in outdated if it.is_for_product is is_for_product]:
            remarks.add(f"The tests ran with {some_of(named)}. Install the change's dependencies.")


def _mismatch(outdated: "Outdated") -> str:
    pin = outdated.pin
    found = f"{pin.name} {outdated.installed}" if outdated.installed else f"no {pin.name}"
    return f"{found} ({outdated.path} asks for {pin.wanted or 'it'})"


def _account_for_submodule(context: RunContext, path: str) -> None:
    snapshot = context.snapshot
    nested = snapshot.repository.nested(path)
    if nested is None:
        context.notes.add(f"The submodule {path} is not checked out. Run `git submodule update --init`.")
    elif any(tree.submodules.get(path, tree) is None for tree in (snapshot.base, snapshot.head)):
        context.gaps.add(f"The submodule {path} lacks a commit that base or head records. Fetch it there.")
    elif snapshot.source == "working tree" and nested.ask("status", "--porcelain", "--untracked-files=no"):
        context.gaps.add(f"Edits inside the submodule {path} were not verified. Commit them there first.")
