"""Check which commits and stashes a git command would leave out of reach."""

from __future__ import annotations

import os

from pdks_covenant.git.commands import GitCommand
from pdks_covenant.packs.names import listed
from pdks_covenant.packs.ref_moves import ref_moves
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.repository import RepositoryState, Stash
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step

_USUAL_TARGETS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_REVERTING = [["git", verb] for verb in ("checkout", "switch", "restore", "reset", "clean")]
_MOST_COMPARED = 10


def unmerged_commits(scene: Scene, step: Step) -> str:
    """Name the commits that no branch, tag or remote would have any more."""
    git, state = GitCommand(step.command), scene.state_for(step.command)
    if state is None or _takes_merged_branches(scene, step):
        return ""
    moves = ref_moves(git, state)
    tips = [state.head if ref == "HEAD" else state.refs.get(ref, "") for ref in moves]
    if git.subcommand == "rebase" and step.operands:
        # What lies between the new base and the old one is left behind.
        ref = f"refs/heads/{step.operands[1]}" if step.operands[1:] else state.head_ref
        moves, tips = {ref: state.tip_of(step.options.value("--onto"))}, [state.tip_of(step.operands[0])]
    if not any(tips):
        return ""
    for ref, tip in moves.items():
        state.move(ref, tip)
    keeping = [*state.refs.values(), *state.merged, *state.pushed, *filter(None, moves.values())]
    keeping += [] if "HEAD" in moves else [state.head]
    tips = [tip for tip in dict.fromkeys(tips) if state.commits_only_on([tip], keeping, most=1)]
    targets = dict.fromkeys(map(state.tip_of, _USUAL_TARGETS)) | dict.fromkeys(filter(None, moves.values()))
    targets |= {} if "HEAD" in moves else {state.head: None}
    copied = [tip for tip in tips[:_MOST_COMPARED] if any(state.has_content_of(it, tip) for it in targets)]
    return listed(state.commits_only_on([tip for tip in tips if tip not in copied], keeping), "commit")


def _takes_merged_branches(scene: Scene, step: Step) -> bool:
    """Return whether the names that it deletes come from `git branch --merged`."""
    earlier = (it.words for it in scene.before(step.command) if it.words[0] == "git")
    is_listed = any(word.startswith("--merged") for words in earlier for word in words)
    return is_listed and not all(map(is_known, step.operands))


def stashes(scene: Scene, step: Step) -> str:
    """Name the stashes that would go, but for those that are applied or that a ref keeps."""
    state = scene.state_for(step.command)
    if state is None:
        return ""
    dropped = state.stashes
    trusts_disk = not any(it.words[:2] in _REVERTING for it in scene.before(step.command))
    if {"drop", "delete"} & set(step.command.words) and all(map(is_known, step.operands)):
        dropped = list(filter(None, map(state.stash_named, step.operands or [""])))
    return listed(
        (
            f"stash@{{{state.stashes.index(stash)}}} {stash.title}, with {listed(sorted(files), 'file')}"
            for stash in dropped
            if not _is_kept(stash, state, trusts_disk=trusts_disk) and (files := state.files_of(stash))
        ),
        "stash",
        "stashes",
    )


def _is_kept(stash: Stash, state: RepositoryState, *, trusts_disk: bool) -> bool:
    if stash.is_applied or not stash.commit:
        return stash.is_applied
    if not state.commits_only_on([stash.commit], list(state.refs.values()), most=1):
        return True
    untracked = state.untracked_files_of(stash)
    tracked = state.files_of(stash) - untracked
    is_on_disk = all(os.path.lexists(os.path.join(state.top, name)) for name in untracked)
    return trusts_disk and is_on_disk and tracked.isdisjoint(state.differing(stash.commit))


def reflog(scene: Scene, step: Step) -> str:
    """Name the commits that only the reflog has. Even with none, the way back from a mistake would go."""
    state = scene.state_for(step.command)
    if state is None:
        return ""
    logged = state.ask("rev-list", "--walk-reflogs", "--all", "--max-count=5000")
    keeping = [state.head, *state.refs.values(), *(stash.commit for stash in state.stashes[:1])]
    commits = listed(state.commits_only_on(logged, keeping), "commit")
    return f"{commits} that no branch has" if commits else "whatever was dropped, reset or once staged"
