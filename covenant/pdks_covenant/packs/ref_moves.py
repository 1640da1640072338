"""Work out which local refs a git command moves or deletes."""

from __future__ import annotations

from pdks_covenant.git.commands import Refspec
from pdks_covenant.git.position import DETACHED, branch_named
from pdks_covenant.git.switches import PREVIOUS, switch_of
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.git.commands import GitCommand
    from pdks_covenant.packs.repository import RepositoryState

    Moves = dict[str, str | None]
    """Full names and their new tips. None deletes the ref, and an empty tip is unknown."""

_CREATING = "-b -B --create --force-create"


def ref_moves(git: GitCommand, state: RepositoryState) -> Moves:
    return _MOVES[git.subcommand](git, state) if git.subcommand in _MOVES else {}


def branch_after(git: GitCommand, state: RepositoryState) -> str | None:
    """Return the branch that the command checks out here, or DETACHED; None if it stays where it is."""
    switch = switch_of(git, state.position)
    if switch is None or switch.folder:
        return None
    return state.checkout.previous_branch if switch.branch == PREVIOUS else switch.branch


def reset_target(git: GitCommand, state: RepositoryState) -> str | None:
    """Return the revision that a reset moves to; None if it names paths."""
    operands = git.options.operands
    if git.options.after_dashes or len(operands) > 1:
        return None
    has_mode = git.options.has("--hard --soft --mixed --keep --merge")
    return "".join(operands) or "HEAD" if has_mode or not operands or state.tip_of(operands[0]) else None


def _deleted(names: list[str], prefix: str, state: RepositoryState) -> Moves:
    """Return the deletions. A name that the line does not spell out may be any but the current one."""
    if all(map(is_known, names)):
        return {prefix + name: None for name in names}
    return {ref: None for ref in state.refs if ref.startswith(prefix) and ref != state.head_ref}


def _branch(git: GitCommand, state: RepositoryState) -> Moves:
    options, names = git.options, git.options.operands
    if options.has("--delete -D") and options.has("--remotes"):
        return _deleted(names, "refs/remotes/", state)
    if not names or options.has("--remotes --list --set-upstream-to --unset-upstream --contains --merged"):
        return {}
    if options.has("--delete -D"):
        return _deleted(names, "refs/heads/", state)
    if options.has("--move -M --copy -C"):
        old, new = [state.branch, *names][-2:]
        gone: Moves = {f"refs/heads/{old}": None} if options.has("--move -M") else {}
        return gone | {f"refs/heads/{new}": state.tip_of(f"refs/heads/{old}")}
    return _made(f"refs/heads/{names[0]}", names[1:], state, is_forced=options.is_on("--force"))


def _tag(git: GitCommand, state: RepositoryState) -> Moves:
    names = git.options.operands
    if not names or git.options.has("--list --verify --contains --points-at"):
        return {}
    if git.options.has("--delete"):
        return _deleted(names, "refs/tags/", state)
    return _made(f"refs/tags/{names[0]}", names[1:], state, is_forced=git.options.is_on("--force"))


def _made(ref: str, start: list[str], state: RepositoryState, *, is_forced: bool) -> Moves:
    return {ref: state.tip_of([*start, "HEAD"][0])} if is_forced or ref not in state.refs else {}


def _checkout(git: GitCommand, state: RepositoryState) -> Moves:
    options, moves = git.options, dict[str, "str | None"]()
    start = options.operands[2:] if git.subcommand == "worktree" else options.operands
    if name := options.value(_CREATING):
        moves |= _made(f"refs/heads/{name}", start, state, is_forced=options.has("-B --force-create"))
    if not state.branch and (branch := branch_after(git, state)) is not None:
        moves["HEAD"] = state.tip_of([*start, "HEAD"][0]) if branch == DETACHED else None
    return moves


def _reset(git: GitCommand, state: RepositoryState) -> Moves:
    target = reset_target(git, state)
    return {} if target in (None, "HEAD") else {state.head_ref: state.tip_of(target or "")}


def _update_ref(git: GitCommand, state: RepositoryState) -> Moves:
    if git.options.has("--stdin"):
        return {ref: None for ref in state.refs if ref.startswith("refs/heads/")}
    name, *values = git.options.operands or [""]
    if not is_known(name):
        return _deleted([name], "refs/heads/", state)
    ref = state.head_ref if name == "HEAD" else name
    return {ref: None if git.options.has("-d") else state.tip_of("".join(values[:1]))}


def _remote(git: GitCommand, state: RepositoryState) -> Moves:
    names = git.operands[1:] if git.operands[:1] in (["remove"], ["rm"]) else []
    return {ref: None for name in names for ref in state.refs if ref.startswith(f"refs/remotes/{name}/")}


def _fetch(git: GitCommand, state: RepositoryState) -> Moves:
    remote, *words = git.operands or [""]
    moves: Moves = {}
    for refspec in map(Refspec, words):
        branch, source = branch_named(refspec.destination or ""), branch_named(refspec.source)
        if branch and (refspec.is_forced or git.options.is_on("--force")):
            local = [branch_named(ref) for ref in state.refs if ref.startswith("refs/heads/")]
            for name, origin in [(it, it) for it in local] if branch == "*" else [(branch, source)]:
                moves[f"refs/heads/{name}"] = state.tip_of(origin if remote == "." else f"{remote}/{origin}")
    return moves


_MOVES: dict[str, Callable[[GitCommand, RepositoryState], Moves]] = {
    "branch": _branch,
    "checkout": _checkout,
    "fetch": _fetch,
    "pull": _fetch,
    "remote": _remote,
    "reset": _reset,
    "switch": _checkout,
    "tag": _tag,
    "update-ref": _update_ref,
    "worktree": _checkout,
}
