"""Work out which branches a git command adds commits to, rewrites or deletes, here or on a remote.

To catch up with a branch's upstream is no such change, and neither is making a local branch.
"""

from __future__ import annotations

from pdks_covenant.git.commands import Refspec, destination_of
from pdks_covenant.git.position import branch_named, is_head, upstream_of
from pdks_covenant.git.pushes import pushed_branches
from pdks_covenant.git.switches import RESETTING, rebased_revision
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.git.commands import GitCommand
    from pdks_covenant.git.position import Position

_UPSTREAM = ("@{u}", "@{upstream}")
_REWRITING_REBASE = (
    "--onto --root --interactive --exec --force-rebase --no-ff --signoff --autosquash --continue --skip "
    "--reset-author-date --ignore-date --committer-date-is-author-date --whitespace"
)


def changed_branches(git: GitCommand, position: Position) -> list[str]:
    if git.is_idle or git.subcommand not in CHANGES:
        return []
    return list(filter(None, CHANGES[git.subcommand](git, position)))


def _names_upstream(revision: str, branch: str, position: Position) -> bool:
    """Return whether the revision is the branch's upstream.

    A branch of the same name on any remote counts, as a fork has two.
    """
    if revision.removeprefix(branch).lower() in _UPSTREAM:
        return revision.startswith(branch) or branch == position.branch
    short = revision.removeprefix("refs/").removeprefix("remotes/")
    target = position.checkout.refs.get(f"refs/remotes/{short.removesuffix('/HEAD')}/HEAD", "")
    remote, _, name = (target.removeprefix("refs/remotes/") or short).partition("/")
    is_its_own = name == branch or (remote, name) == upstream_of(branch, position.checkout.settings)
    return is_its_own and remote in position.remotes()


def _only_catch_up(revisions: list[str], branch: str, position: Position) -> bool:
    return all(it == branch or _names_upstream(it, branch, position) for it in revisions)


def _set_to(branch: str, revision: str, position: Position) -> list[str]:
    """Return the branch, if pointing it at the revision changes it."""
    checkout, ref = position.checkout, f"refs/heads/{branch}"
    named = position.branch if is_head(revision) else branch_named(revision)
    if named == branch or branch not in (position.branch, *position.local_branches()):
        return []
    if _names_upstream(revision, branch, position):
        upstream = branch + revision if revision.startswith("@") else revision
        return [] if checkout.is_ancestor(ref, upstream) else [branch]
    is_its_id = len(revision) >= 4 and checkout.commit_of(ref).startswith(revision)
    return [] if is_its_id else [branch]


def _current(_: GitCommand, position: Position) -> list[str]:
    return [position.branch]


def _pick(git: GitCommand, position: Position) -> list[str]:
    return [] if git.options.is_on("--no-commit") else [position.branch]


def _merge(git: GitCommand, position: Position) -> list[str]:
    options, branch = git.options, position.branch
    if options.has("--continue"):
        return [branch]
    catches_up = _only_catch_up(git.operands, branch, position)
    if not _may_move_head(git, catches_up):
        return []
    # `--no-commit` does not stop a fast-forward.
    only_stages = options.is_on("--no-commit") and not any(
        position.checkout.is_ancestor(f"refs/heads/{branch}", revision) for revision in git.operands
    )
    return [] if only_stages else [branch]


def _may_move_head(git: GitCommand, catches_up: bool) -> bool:
    options = git.options
    if options.is_on("--squash"):
        return False
    if options.is_on("--no-ff"):
        return not options.is_on("--no-commit")
    return not catches_up


def _pull(git: GitCommand, position: Position) -> list[str]:
    remote, *refspecs = git.operands or [""]
    sources = [_as_fetched(remote, Refspec(text).source) for text in refspecs]
    catches_up = _only_catch_up(sources, position.branch, position)
    rewrites = git.options.value("--rebase") in ("i", "interactive")
    moved = [position.branch] if rewrites or _may_move_head(git, catches_up) else []
    return moved + _fetch(git, position)


def _as_fetched(remote: str, source: str) -> str:
    return source if remote == "." else f"{remote}/{branch_named(source)}"


def _fetch(git: GitCommand, position: Position) -> list[str]:
    remote, *texts = git.operands or [""]
    changed = []
    for refspec in (refspec for refspec in map(Refspec, texts) if refspec.destination):
        for source, branch in _fetched(refspec, position):
            if not _names_upstream(_as_fetched(remote, source), branch, position):
                changed.append(branch)
            elif refspec.is_forced or git.options.is_on("--force"):
                changed += _set_to(branch, _as_fetched(remote, source), position)
    return changed


def _fetched(refspec: Refspec, position: Position) -> list[tuple[str, str]]:
    """Return each source of a fetch, with the existing local branch that it is stored in."""
    destination, local = refspec.destination or "", position.local_branches()
    if "*" not in destination:
        return [(refspec.source, branch) for branch in local if branch == branch_named(destination)]
    backwards = Refspec(f"{destination}:{refspec.source}")
    return [(source, it) for it in local if (source := destination_of(f"refs/heads/{it}", backwards))]


def _rebase(git: GitCommand, position: Position) -> list[str]:
    named = rebased_revision(git)
    branch = position.branch if named is None else named
    catches_up = _only_catch_up(git.operands[:1], branch, position)
    return [] if catches_up and not git.options.any_on(_REWRITING_REBASE) else [branch]


def _reset(git: GitCommand, position: Position) -> list[str]:
    options, operands = git.options, git.options.operands
    if len(operands) != 1 or options.after_dashes or options.has("--patch --pathspec-from-file"):
        return []
    revision = operands[0]
    is_commit = (
        options.has("--soft --hard --merge --keep")
        or not is_known(revision)
        or revision in position.local_branches()
        or position.checkout.commit_of(revision.replace("HEAD", position.branch or "HEAD", 1))
    )
    return _set_to(position.branch, revision, position) if is_commit else []


def _branch(git: GitCommand, position: Position) -> list[str]:
    options, names = git.options, git.operands
    if not names or options.has("--remotes --list --set-upstream-to --unset-upstream"):
        return []
    if options.has("--delete -D"):
        return names
    if options.has("--move -M --copy -C"):
        old, new = [position.branch, *names][-2:]
        is_renamed = options.has("--move -M") and old != new
        return [*([old] if is_renamed else ()), *_set_to(new, old, position)]
    return _set_to(names[0], [*names, "HEAD"][1], position) if options.is_on("--force") else []


def _recreate(git: GitCommand, position: Position) -> list[str]:
    branch = git.options.value(RESETTING)
    start = git.operands[2:] if git.subcommand == "worktree" else git.operands
    return _set_to(branch, [*start, "HEAD"][0], position) if branch else []


def _update_ref(git: GitCommand, position: Position) -> list[str]:
    if git.options.has("--stdin"):
        return position.local_branches()
    ref, *values = git.operands or [""]
    if is_head(ref):
        branch = "" if git.options.is_on("--no-deref") else position.branch
    else:
        branch = branch_named(ref) if ref.startswith("refs/") else ""
    return _set_to(branch, values[0], position) if values and not git.options.has("-d") else [branch]


def _subtree(git: GitCommand, position: Position) -> list[str]:
    return [position.branch] if {"add", "merge", "pull"} & set(git.operands) else []


CHANGES: dict[str, Callable[[GitCommand, Position], list[str]]] = {
    **dict.fromkeys(("am", "commit", "filter-branch"), _current),
    **dict.fromkeys(("cherry-pick", "revert"), _pick),
    **dict.fromkeys(("checkout", "switch", "worktree"), _recreate),
    "branch": _branch,
    "fetch": _fetch,
    "merge": _merge,
    "pull": _pull,
    "push": pushed_branches,
    "rebase": _rebase,
    "reset": _reset,
    "subtree": _subtree,
    "update-ref": _update_ref,
}
