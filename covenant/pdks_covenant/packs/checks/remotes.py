"""Check what a push would take from a remote, as far as the last fetch tells."""

from __future__ import annotations

from pdks_covenant.git.commands import GitCommand, forces_push, is_mirroring, pushed_refspecs, remote_of
from pdks_covenant.git.position import branch_named, upstream_of
from pdks_covenant.git.pushes import default_branches, leased_branches, pushed_branches, usual_remote
from pdks_covenant.packs.names import listed
from pdks_covenant.packs.scene import SCRATCH
from pdks_covenant.patterns.engine import compile_pattern, in_units
from pdks_covenant.shell.unknowns import as_typed, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step

_MOVE_THE_ENDS = [["git", verb] for verb in ("fetch", "rebase", "commit", "reset")]


class _Push:
    """One push, with the config and the refs of its checkout."""

    def __init__(self, scene: Scene, step: Step) -> None:
        checkout = scene.around.checkout_of(step.command)
        self.scene = scene
        self.git = GitCommand(step.command, checkout.settings)
        self.state = scene.state_of(checkout, step.command)
        self.usual_remote = usual_remote(self.git, self.state.position) if checkout.top else "origin"
        self.remote = remote_of(self.git, self.usual_remote)
        self.refspecs = pushed_refspecs(self.git, self.remote)

    @property
    def is_rehearsal(self) -> bool:
        """Return whether it goes from a scratch repository to another."""
        url, place_of = self.git.settings.value(f"remote.{self.remote}.url"), self.scene.place_of
        return url.startswith("/") and {place_of(url), place_of(self.state.top)} == {SCRATCH}

    def tip_there(self, branch: str) -> str:
        return self.state.refs.get(f"refs/remotes/{self.remote}/{branch}", "") if self.state.top else ""

    def is_shared(self, branch: str) -> bool:
        defaults = default_branches(self.git, self.state.position) if self.state.top else []
        return branch in defaults or any(
            compile_pattern(pattern, "").find(in_units(branch))
            for pattern in self.scene.around.shared_branches
        )

    def dropped_from(self, branch: str) -> list[str]:
        sources = (it.source for it in self.refspecs if branch_named(it.destination or "") == branch)
        keeping = [self.state.tip_of(next(sources, branch)) or self.state.head]
        return self.state.commits_only_on([self.tip_there(branch)], keeping)


def overwritten_branches(scene: Scene, step: Step) -> str:
    """Name the branches that a force overwrites. A lease is enough on one that holds only the user's work."""
    push = _Push(scene, step)
    is_forced = forces_push(step.command, push.state.checkout.settings, push.usual_remote)
    if push.is_rehearsal or not (is_forced or push.git.options.is_on("--force-with-lease")):
        return ""
    if not push.state.top:
        return "whatever the remote has" if is_forced else ""
    position = push.state.position
    if is_forced:
        branches = pushed_branches(push.git, position)
    else:
        leased = leased_branches(push.git, position)
        branches = [it for it in leased if _is_beyond_a_lease(push, step, it)]
        if not branches:
            renewed = ", ".join(
                f"{push.remote}/{as_typed(it)}" for it in leased if _is_renewed(push, step, it)
            )
            return renewed and f"whatever this line fetches for {renewed}, since that renews the lease"
    commits = listed((commit for branch in branches for commit in push.dropped_from(branch)), "commit")
    names = ", ".join(f"{push.remote}/{as_typed(branch)}" for branch in dict.fromkeys(branches))
    unseen = "whatever was pushed since the last fetch" if is_forced else "a branch that others build on"
    return f"{commits or unseen}, on {names or push.remote}"


def _is_beyond_a_lease(push: _Push, step: Step, branch: str) -> bool:
    if not push.is_shared(branch):
        return _drops_work_of_others(push, branch)
    # A lease holds the remote to what was last fetched, so we know the loss, unless the line moves an end.
    moves = any(it.words[:2] in _MOVE_THE_ENDS for it in push.scene.before(step.command))
    is_named = any(":" in lease for lease in push.git.options.values("--force-with-lease"))
    return moves or is_named or not push.tip_there(branch) or bool(push.dropped_from(branch))


def _is_renewed(push: _Push, step: Step, branch: str) -> bool:
    """Return whether the line first fetches the branch, so that the lease covers commits that nobody saw."""
    options, settings = push.git.options, push.git.settings
    leases = (as_typed(it).partition(":") for it in options.values("--force-with-lease"))
    expected = [value for name, colon, value in leases if colon and branch_named(name) == branch]
    is_checked = options.is_on("--force-if-includes") or (
        settings.value("push.useforceifincludes") == "true" and not options.has("--no-force-if-includes")
    )
    is_fixed = not any(f"{push.remote}/" in it or "@{" in it for it in expected)
    if is_fixed if expected else is_checked:
        return False
    return any(_fetches(GitCommand(it), push, branch) for it in push.scene.before(step.command))


def _fetches(git: GitCommand, push: _Push, branch: str) -> bool:
    """Return whether the command may bring commits of the branch without merging them."""
    if git.does("remote"):
        return git.operands[:1] == ["update"]
    remote, *refspecs = git.operands or [push.remote]
    if git.does("pull"):
        return not refspecs and upstream_of(push.state.branch, push.git.settings) != (push.remote, branch)
    is_vague = git.options.has("--all --multiple") or not all(map(is_known, git.options.operands))
    is_named = not refspecs or any(branch in it or "*" in it for it in refspecs)
    return git.does("fetch") and (is_vague or (remote == push.remote and is_named))


def _drops_work_of_others(push: _Push, branch: str) -> bool:
    """Return whether the remote's branch has commits by someone else, which the local one never had."""
    state, there = push.state, push.tip_there(branch)
    once_had = state.ask("rev-list", "--walk-reflogs", "--max-count=500", f"refs/heads/{branch}", "--")
    if not there or not once_had:
        return False
    authors = state.ask("log", "--no-show-signature", "--format=%ae", there, "--not", *once_had, "--")
    own = state.ask("log", "--no-show-signature", "--format=%ae", "-1", once_had[0], "--")
    return bool(set(authors) - {*own, push.git.settings.value("user.email")})


def deleted_branches(scene: Scene, step: Step) -> str:
    """Name the remote's refs that would go, but for a branch that is merged there."""
    push = _Push(scene, step)
    names = [it.destination for it in push.refspecs if it.destination and not it.source]
    if push.is_rehearsal:
        return ""
    if push.git.options.is_on("--prune") or is_mirroring(push.git, push.remote):
        return f"every ref of {push.remote} that this clone does not have"
    branches = [branch_named(name) or name for name in names]
    return "; ".join(filter(None, (_loss_of(push, branch, branches) for branch in branches)))


def _loss_of(push: _Push, branch: str, all_deleted: list[str]) -> str:
    name, tip, state = f"{push.remote}/{as_typed(branch)}", push.tip_there(branch), push.state
    if is_known(branch) and push.is_shared(branch):
        return f"{name}, which others build on"
    if not tip:
        return f"{name}, which this clone does not know as a merged branch"
    gone = {f"refs/remotes/{push.remote}/{it}" for it in all_deleted}
    keeping = [it for ref, it in state.refs.items() if ref.startswith("refs/remotes/") and ref not in gone]
    keeping += [*state.pushed, *(state.merged if state.pushed else ())]
    commits = state.commits_only_on([tip], keeping)
    targets = map(push.tip_there, default_branches(push.git, state.position))
    if not commits or any(state.has_content_of(target, tip) for target in targets):
        return ""
    return f"{name}, with {listed(commits, 'commit')}"
