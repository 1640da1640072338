"""Choose the base for the MCP tool `verify`, so that its verdict can open a gate."""

from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.git.revisions import find_commit, fork_point, merge_base
from polydeukes.ledger.attestation import leaves_out_commits


def base_of_whole_change(root: Path, base: str, head: str, staged: bool) -> str:
    """Return what to pass as `--base`, or nothing where its default will do."""
    repository = Repository.discover(root)
    tip = find_commit(repository, head or "HEAD")
    if tip is None or not (base or staged):
        return base
    try:
        fork = fork_point(repository, tip)
    except PdksError:
        # With no default branch to go by, only the caller can say where the change begins.
        if base:
            return base
        raise
    if not base:
        return fork
    if leaves_out_commits(repository, merge_base(repository, base, tip), tip):
        raise PdksError(
            f"With `{base}` as base, earlier commits of this branch would go unverified.", "Leave `base` out."
        )
    return base
