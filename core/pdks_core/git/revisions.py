"""Decide which commits a change lies between."""

from collections.abc import Iterable
from typing import NamedTuple

from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository, fields

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_DEEPEN = (
    "This clone is shallow: run `git fetch --unshallow` or `git fetch --deepen=50` "
    "(in GitHub Actions, check out with `fetch-depth: 0`)."
)


class LoggedCommit(NamedTuple):
    """One commit of a log."""

    id: str
    parent: str
    subject: str


def find_commit(repository: Repository, name: str) -> str | None:
    return repository.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


def require_commit(repository: Repository, name: str) -> str:
    commit = find_commit(repository, name)
    if commit is None:
        fix = _DEEPEN if is_shallow(repository) else "Check the spelling, or fetch it first."
        raise PdksError(f"{name!r} is not a commit in this repository.", fix)
    return commit


def is_shallow(repository: Repository) -> bool:
    return (repository.common_dir / "shallow").exists()


def merge_base(repository: Repository, name: str, head: str) -> str:
    found = repository.ask("merge-base", require_commit(repository, name), head)
    if found is None:
        fix = _DEEPEN if is_shallow(repository) else "Name a commit of this history with --base."
        raise PdksError(f"{name} and {head[:12]} have no common ancestor here.", fix)
    return found


def fork_point(repository: Repository, head: str) -> str:
    """Return where `head` left the default branch; on that branch itself, the last commit that was pushed."""
    refs = default_branch_refs(repository)
    if not refs:
        if len(_branches(repository)) <= 1 and not is_shallow(repository):
            return head
        fix = "Name the branch that this change is meant for, as in `--base origin/main`."
        raise PdksError("Cannot tell which branch is the default.", f"{fix} {deepen_hint(repository)}")
    current = repository.ask("symbolic-ref", "--quiet", "HEAD")
    others = [ref for ref in refs if ref != current] or refs
    # Given several commits, git finds the nearest ancestor shared with any of them.
    return repository.ask("merge-base", head, *others) or merge_base(repository, others[0], head)


def lies_within_branch(repository: Repository, commit: str, head: str) -> bool:
    """Return whether `commit` comes after the point where `head` left the default branch."""
    return repository.ask("merge-base", "--is-ancestor", commit, fork_point(repository, head)) is None


def parent(repository: Repository, commit: str) -> str | None:
    """Return the commit's parent, or None for a first commit.

    A shallow clone's oldest only looks like one.
    """
    found = find_commit(repository, f"{commit}^")
    if found is None and b"\nparent " in repository.run("cat-file", "commit", commit).split(b"\n\n")[0]:
        raise PdksError(f"The parent of {commit[:12]} is missing.", _DEEPEN)
    return found


def deepen_hint(repository: Repository) -> str:
    return _DEEPEN if is_shallow(repository) else ""


def commit_messages(repository: Repository, base: str | None, head: str) -> tuple[str, ...]:
    span = f"{base}..{head}" if base else head
    log = repository.run(
        "log", "-z", "--no-merges", "--reverse", "--encoding=UTF-8", "--format=%B", span, "--"
    )
    return tuple(message.strip() for message in fields(log))


def commits_touching(repository: Repository, tip: str, paths: Iterable[str], most: int) -> list[LoggedCommit]:
    """List the newest commits that changed these paths, without merges and commits that have no parent."""
    options = ("--topo-order", "--min-parents=1", "--max-parents=1", f"--max-count={most}")
    log = repository.run("rev-list", *options, "--encoding=UTF-8", "--format=%P %s", tip, "--", *paths)
    lines = log.decode(errors="replace").split("\n")[:-1]
    return [
        LoggedCommit(header.removeprefix("commit "), *details.split(" ", 1))
        for header, details in zip(lines[::2], lines[1::2], strict=True)
    ]


def _branches(repository: Repository) -> list[str]:
    return (repository.ask("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes") or "").split()


def default_branch_refs(repository: Repository) -> list[str]:
    existing = set(_branches(repository))
    remotes = sorted({ref.split("/")[2] for ref in existing if ref.startswith("refs/remotes/")})
    remotes = [name for name in ("upstream", "origin") if name in remotes] or remotes
    declared = (
        repository.ask("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD") for remote in remotes
    )
    names = [ref.split("/", 3)[3] for ref in declared if ref]
    for name in (*names, repository.ask("config", "init.defaultBranch"), *_USUAL_DEFAULTS):
        refs = [*(f"refs/remotes/{remote}/{name}" for remote in remotes), f"refs/heads/{name}"]
        if found := [ref for ref in refs if ref in existing]:
            return found
    return []
