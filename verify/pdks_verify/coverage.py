"""Account for what a run did and did not look at."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pdks_core.redaction import is_secret_file
from pdks_core.text import some_of
from pdks_verify.agents.chunks import WIDEST_LINE
from pdks_verify.agents.panel import Panel
from pdks_verify.file_kinds import is_compiled_source, is_generated, is_manifest
from pdks_verify.inquiry import Inquiry
from pdks_verify.past.code_units import hashes_of_read_code
from pdks_verify.reconcile.totals import VERY_LONG_LINES
from pdks_verify.trial.sandbox_causes import NOT_INSTALLED
from pdks_verify.verdict import Coverage, FileCoverage, ReviewerCoverage

if TYPE_CHECKING:
    from pdks_verify.environment.outdated import Outdated


def coverage_of(inquiry: Inquiry, panel: Panel, *, with_read_code: bool) -> Coverage:
    return Coverage(
        sandbox=inquiry.lab.sandbox.backend.name,
        covenants=inquiry.covenants,
        checks=tuple(inquiry.checks),
        probes=tuple(inquiry.probes),
        reviewers=tuple(
            ReviewerCoverage(name=name, role=role, units=units) for (role, name), units in panel.units.items()
        ),
        files=tuple(_files_if_all_were_read(inquiry, panel.material.excluded)),
        notes=tuple(sorted(inquiry.notes)),
        fixed=tuple(sorted(inquiry.fixed)),
        read_code=hashes_of_read_code(inquiry.snapshot, panel.read) if with_read_code else {},
    )


def _files_if_all_were_read(inquiry: Inquiry, excluded: dict[str, str]) -> Iterator[FileCoverage]:
    has_model = any(proposer.model for proposer in inquiry.settings.proposers)
    for change in inquiry.snapshot.changes:
        review, reason = "no model", excluded.get(change.path, "")
        if reason:
            review = "excluded"
        elif has_model:
            is_cut = any(len(line) > WIDEST_LINE for hunk in change.hunks for line in hunk.added)
            review, reason = ("partly read", VERY_LONG_LINES) if is_cut else ("read", "")
        old_path = change.old_path if change.status == "renamed" else None
        fields = {"path": change.path, "change": change.status, "old_path": old_path}
        yield FileCoverage.model_validate({**fields, "review": review, "reason": reason})


def account_for_copy(inquiry: Inquiry) -> None:
    """Where the copy that was tested differs from what the user has."""
    snapshot, lab = inquiry.snapshot, inquiry.lab
    if lab.sandbox.why_none:
        inquiry.notes.add(
            f"No sandbox: checks ran in a temporary copy with a scrubbed environment. {lab.sandbox.why_none}"
        )
    if snapshot.left_out:
        inquiry.notes.add(f"Untracked and not part of the change: {some_of(list(snapshot.left_out))}.")
    if secrets := list(filter(is_secret_file, snapshot.untracked)):
        inquiry.notes.add(f"Kept out of the sandbox as secret: {some_of(secrets)}.")
    for path in snapshot.head.submodules:
        _account_for_submodule(inquiry, path)
    compiled = [change.path for change in snapshot.changes if is_compiled_source(change.path)]
    if compiled and lab.environment.checkout.ignored("*.so", "*.pyd") and inquiry.settings.checks is None:
        inquiry.gaps.add(
            f"{some_of(compiled)} changed, but both sides ran the extension that is already built. "
            "Add a check that builds it to verify.checks."
        )


def account_for_pins(inquiry: Inquiry) -> None:
    """Say where the tests ran with other versions than the change asks for."""
    if not any(is_manifest(change.path) or is_generated(change.path) for change in inquiry.snapshot.changes):
        return
    from pdks_verify.environment.outdated import outdated_installs

    # A test that missed a package has said so already.
    is_said = any(NOT_INSTALLED in gap for gap in inquiry.gaps)
    outdated = [
        it for it in outdated_installs(inquiry.lab.environment.checkout) if it.installed or not is_said
    ]
    for remarks, is_for_product in ((inquiry.gaps, True), (inquiry.notes, False)):
        if named := [_mismatch(it) for it in outdated if it.is_for_product is is_for_product]:
            remarks.add(f"The tests ran with {some_of(named)}. Install the change's dependencies.")


def _mismatch(outdated: "Outdated") -> str:
    pin = outdated.pin
    found = f"{pin.name} {outdated.installed}" if outdated.installed else f"no {pin.name}"
    return f"{found} ({outdated.path} asks for {pin.wanted or 'it'})"


def _account_for_submodule(inquiry: Inquiry, path: str) -> None:
    snapshot = inquiry.snapshot
    nested = snapshot.repository.nested(path)
    if nested is None:
        inquiry.notes.add(f"The submodule {path} is not checked out. Run `git submodule update --init`.")
    elif any(tree.submodules.get(path, tree) is None for tree in (snapshot.base, snapshot.head)):
        inquiry.gaps.add(f"The submodule {path} lacks a commit that base or head records. Fetch it there.")
    elif snapshot.source == "working tree" and nested.ask("status", "--porcelain", "--untracked-files=no"):
        inquiry.gaps.add(f"Edits inside the submodule {path} were not verified. Commit them there first.")
