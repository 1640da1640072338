"""Follow what a line's earlier git commands do to a checkout."""

from __future__ import annotations

from pdks_covenant.git.commands import GitCommand, pushed_refspecs, remote_of
from pdks_covenant.git.position import DETACHED
from pdks_covenant.packs.ref_moves import branch_after, ref_moves, reset_target
from pdks_covenant.packs.repository import NEW, RepositoryState, Stash
from pdks_covenant.shell.state import TERMINAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from pdks_covenant.git.position import Checkout
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.shell.findings import Command

# A hook, a conflict or the network may stop these, so they save work only for what waits on their success.
_MAY_FAIL = ("commit", "merge", "pull", "push", "cherry-pick")
_ONLY_SAVE = (*_MAY_FAIL, "diff")


def state_before(scene: Scene, checkout: Checkout, command: Command | None) -> RepositoryState:
    state = RepositoryState(checkout, scene.git)
    for earlier in scene.before(command) if command else ():
        if command and _may_matter(earlier) and scene.around.checkout_of(earlier).top == checkout.top:
            git = GitCommand(earlier)
            is_sure = command.needs(earlier) or (
                git.subcommand not in _MAY_FAIL and has_run_before(earlier, command)
            )
            if not git.is_idle and not git.options.is_on("--dry-run"):
                _follow(git, earlier, state, is_sure=is_sure)
    return state


def _may_matter(command: Command) -> bool:
    """Return False for what leaves the model as it is. A loop may check out a thousand paths, one by one."""
    match command.words:
        case ["git", "checkout", *rest]:
            return "--" not in rest[:-1]
        case ["git", "restore", *rest]:
            return any(word.startswith("-") and word != "--" for word in rest)
        case ["git", "rm", *rest]:
            return "--cached" in rest
    return command.words[0] == "git"


def has_run_before(earlier: Command, command: Command) -> bool:
    """Return whether the earlier command has run by then, and is not known to have failed."""
    return command.needs(earlier) or (earlier.always_runs and earlier not in command.falls_back_from)


def _follow(git: GitCommand, command: Command, state: RepositoryState, *, is_sure: bool) -> None:
    """Apply one command. What may not have happened counts only if it puts work at risk."""
    if git.subcommand in _ONLY_SAVE and not is_sure:
        return
    if git.subcommand == "stash":
        _stash(git, state, is_sure=is_sure)
    elif git.subcommand == "diff" and command.stdout.file not in ("", TERMINAL, "/dev/null"):
        _save_patch(git, state, command.stdout.file)
    elif git.subcommand in _EFFECTS:
        _EFFECTS[git.subcommand](git, state)
    moves = ref_moves(git, state)
    branch = branch_after(git, state) if git.subcommand in ("checkout", "switch", "branch") else None
    if branch == DETACHED:
        moves["HEAD"] = state.tip_of([*git.options.operands, "HEAD"][0])
    elif branch and f"refs/heads/{branch}" not in {*state.refs, *moves}:
        moves[f"refs/heads/{branch}"] = state.tip_of(f"origin/{branch}")
    for ref, tip in moves.items():
        if is_sure or ref in state.refs or ref == "HEAD":
            state.move(ref, tip)
    state.branch = state.branch if branch is None else branch


def _add(git: GitCommand, state: RepositoryState) -> None:
    changes, options = state.changes, git.options
    if (options.operands or options.any_on("--all --update")) and not options.has("--patch --interactive"):
        files = changes.unstaged | changes.conflicted
        files |= set() if options.is_on("--update") else changes.untracked
        added = state.matching(files, options.operands, git.cwd)
        changes.drop(added)
        changes.staged |= added


def _commit(git: GitCommand, state: RepositoryState) -> None:
    changes, before = state.changes, state.changes.tracked
    if git.options.is_on("--all") or git.options.operands:
        changes.drop(state.matching(changes.tracked, git.options.operands, git.cwd))
    if not git.options.operands:
        changes.staged.clear()
    state.committed |= before - (changes.tracked - changes.unstaged)
    state.move(state.head_ref, state.head + NEW)


def _reset(git: GitCommand, state: RepositoryState) -> None:
    changes, target = state.changes, reset_target(git, state)
    if git.options.has("--hard"):
        changes.drop(changes.tracked)
    elif not git.options.has("--keep --merge"):
        tip = state.tip_of(target) if target else state.head
        undone = state.differing(tip, state.head) | state.committed if tip and tip != state.head else set()
        if git.options.has("--soft"):
            changes.staged |= undone
        else:
            pathspecs = [] if target else git.options.operands
            _unstage(state, state.matching(changes.staged | undone, pathspecs, git.cwd), tip)


def _restore(git: GitCommand, state: RepositoryState) -> None:
    if git.options.is_on("--staged"):
        _unstage(state, state.matching(state.changes.staged, git.options.operands, git.cwd), state.head)


def _unstage(state: RepositoryState, moved: set[str], tip: str) -> None:
    committed = set(state.ask("ls-tree", "-r", "-z", "--name-only", tip.rstrip(NEW))) if moved else set()
    state.changes.staged -= moved
    state.changes.unstaged |= moved & committed
    state.changes.untracked |= moved - committed


def _rm(git: GitCommand, state: RepositoryState) -> None:
    if git.options.is_on("--cached") and git.options.operands:
        files = set(state.ask("ls-files", "-z", "--full-name", "--", *git.operands, cwd=git.cwd))
        changed = files & state.changes.tracked
        state.changes.drop(changed)
        state.changes.untracked |= changed


def _stash(git: GitCommand, state: RepositoryState, *, is_sure: bool) -> None:
    verb, *rest = git.options.operands if git.options.operands[:1] in _STASH_VERBS else ["", *git.operands]
    if verb in ("", "push", "save"):
        if is_sure and not git.options.has("--patch") and not state.changes.conflicted:
            _push_stash(git, state, [] if verb == "save" else rest)
    elif verb == "clear":
        state.stashes.clear()
    elif verb in ("pop", "apply", "drop") and (stash := state.stash_named("".join(rest[:1]))):
        if verb != "drop":
            state.changes.unstaged |= state.files_of(stash)
            state.copied.clear()
            stash.is_applied = is_sure
        if verb != "apply" and is_sure:
            state.stashes.remove(stash)


def _push_stash(git: GitCommand, state: RepositoryState, pathspecs: list[str]) -> None:
    changes, options = state.changes, git.options
    files = changes.staged - changes.unstaged if options.is_on("--staged") else changes.tracked
    files |= changes.untracked if options.any_on("--include-untracked --all") else set()
    if taken := state.matching(files, pathspecs, git.cwd):
        # Whatever it is told to take, a stash also records the whole index.
        state.copied |= changes.staged - changes.unstaged - taken
        changes.drop(taken)
        state.stashes.insert(0, Stash("", "the one that this line makes", taken))


def _save_patch(git: GitCommand, state: RepositoryState, patch: str) -> None:
    options, changes = git.options, state.changes
    if not options.has("--stat --name-only --name-status --numstat --shortstat --no-index"):
        is_against_head = options.operands[:1] == ["HEAD"]
        files = changes.staged if options.has("--cached --staged") else changes.unstaged
        files = changes.tracked if is_against_head and files is changes.unstaged else files
        state.patches[patch] = state.matching(files, options.operands[is_against_head:], git.cwd)
        state.copied |= state.patches[patch]


def _merge(git: GitCommand, state: RepositoryState) -> None:
    state.merged += map(state.tip_of, git.options.operands)


def _push(git: GitCommand, state: RepositoryState) -> None:
    sources = [refspec.source for refspec in pushed_refspecs(git, remote_of(git))] or ["HEAD"]
    if "refs/heads/*" in sources:
        sources += [ref for ref in state.refs if ref.startswith("refs/heads/")]
    state.pushed += map(state.tip_of, filter(None, sources))


_STASH_VERBS = [
    [verb]
    for verb in ["push", "save", "pop", "apply", "drop", "clear", "list", "show", "branch", "create", "store"]
]
_EFFECTS: dict[str, Callable[[GitCommand, RepositoryState], None]] = {
    "add": _add,
    "commit": _commit,
    "merge": _merge,
    "push": _push,
    "reset": _reset,
    "restore": _restore,
    "rm": _rm,
    "stage": _add,
}
