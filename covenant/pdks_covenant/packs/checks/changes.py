"""Check which uncommitted work a git command would discard."""

from __future__ import annotations

import os

from pdks_covenant.git.commands import GitCommand, named_git_dir
from pdks_covenant.packs.conflicts import left_by_merge, merged_at
from pdks_covenant.packs.inventory import Inventory, has_same_content
from pdks_covenant.packs.names import MOST_COUNTED, is_within, listed
from pdks_covenant.packs.repository import RepositoryState
from pdks_covenant.packs.scene import SCRATCH
from pdks_covenant.shell.unknowns import as_typed, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step

_MOST_LOOKED_UP = 50
_ABORTS = "--abort --skip"
_SIDES = "--ours --theirs -2 -3 --merge --conflict"


def uncommitted_changes(scene: Scene, step: Step) -> str:
    """Name the changed files that the command resets. For a command that we do not know, that is all."""
    state = _state_of_tree(scene, step)
    if state is None:
        return ""
    files, inventory = _discarded(scene, step, state), Inventory(scene, step.command)
    for patch, saved in state.patches.items():
        paths = [os.path.join(state.top, name) for name in sorted(files & saved)]
        inventory.note_backup(scene.path_of(patch, step.command), paths)
    files = _not_in_history(state, files - state.copied - left_by_merge(state, files))
    files -= {
        name for name in _named(scene, step, state, files) if _is_own_edit(scene, state, name, inventory)
    }
    paths = inventory.uncopied(os.path.join(state.top, name) for name in sorted(files))
    if step.command.words[1:2] == ["rm"]:
        paths = scene.not_made_by_agent(paths)
    if step.options.has("--recurse-submodules"):
        paths += [path for folder in state.submodules() for path in _changed_in(scene, folder, step)]
    return listed(map(scene.shown, paths), "file")


def _state_of_tree(scene: Scene, step: Step) -> RepositoryState | None:
    """Return the state of the tree that the command writes, which need not be its repository's own."""
    command, checkout = step.command, scene.around.checkout_of(step.command)
    git_dir = named_git_dir(command)
    word = command.git_options.value("--work-tree") or command.environment.get("GIT_WORK_TREE", "")
    tree = scene.path_of(word or ".", command, follow=True)
    if not (word or git_dir) or not is_known(word + git_dir) or tree == checkout.top:
        return scene.state_for(command)
    if not os.path.isdir(tree) or scene.place_of(tree) == SCRATCH:
        return None
    git_dir = scene.path_of(git_dir, command) if git_dir else checkout.git_dir
    place = (f"--git-dir={git_dir}", f"--work-tree={tree}")
    state = RepositoryState(checkout, lambda cwd, *words, stdin: scene.git(cwd, *place, *words, stdin=stdin))
    state.top = tree
    return state


def _named(scene: Scene, step: Step, state: RepositoryState, files: set[str]) -> list[str]:
    """Return those of the files that the command names one by one. An abort is about all of its conflicts."""
    paths = [] if "*" in step.command.written else [scene.path_of(it, step.command) for it in step.operands]
    named = files if step.options.has(_ABORTS) else files & {os.path.relpath(it, state.top) for it in paths}
    return sorted(named)[:_MOST_LOOKED_UP]


def _is_own_edit(scene: Scene, state: RepositoryState, name: str, inventory: Inventory) -> bool:
    """Return whether the file was as git had left it until the agent wrote to it in this turn."""
    path, changes = os.path.join(state.top, name), state.changes
    times = [] if inventory.holds_only_copy(path) else scene.around.times_before_edits(path)
    if times and (name in changes.conflicted or (name in changes.staged and state.checkout.is_mid_operation)):
        return min(times) <= merged_at(state)
    return bool(times) and name not in changes.staged and state.time_in_index(name) in times


def _discarded(scene: Scene, step: Step, state: RepositoryState) -> set[str]:
    options, operands, cwd = step.options, step.operands, step.command.cwd
    subcommand = GitCommand(step.command).subcommand
    if subcommand in ("checkout", "switch"):
        return _checked_out(scene, step, state)
    if subcommand == "apply" or step.command.words[0] == "patch":
        return _reversed(scene, step, state)
    changes = state.changes
    if subcommand == "reset" and options.has("--merge"):
        return changes.staged | changes.conflicted
    if options.has(_ABORTS):
        # Without git's record of the merge, what it staged cannot be told from what someone resolved.
        files = changes.conflicted | (changes.staged if merged_at(state) else set())
        files |= changes.unstaged if subcommand == "rebase" else set()
        return files if state.checkout.is_mid_operation else set()
    if subcommand == "reset":
        return changes.tracked | _in_the_way(state, "".join(operands[:1]))
    if subcommand in ("restore", "checkout-index"):
        files = changes.unstaged | (changes.staged if options.has("--staged") else set())
        files |= changes.conflicted if options.has(f"{_SIDES} --staged --source") else set()
        return state.matching(files, operands, cwd)
    return state.matching(changes.tracked, operands if subcommand == "rm" else [], cwd)


def _checked_out(scene: Scene, step: Step, state: RepositoryState) -> set[str]:
    options, operands = step.options, step.operands
    paths = options.after_dashes or []
    source = "".join(operands[: len(operands) - len(paths)][:1])
    if step.command.words[1] == "switch" or options.has("-b -B --orphan --detach"):
        paths = []
    elif not paths and operands:
        is_listed = not is_known(source) and scene.git_listing_behind(source, step.command)
        is_revision = not is_listed and (source == "-" or not is_known(source) or state.tip_of(source))
        source, paths = (source, operands[1:]) if is_revision else ("", operands)
    if paths or options.has("--patch --pathspec-from-file"):
        changes = state.changes
        files = changes.unstaged | (changes.staged | _in_the_way(state, source) if source else set())
        files |= changes.conflicted if source or options.has(_SIDES) else set()
        found = state.matching(files, paths, step.command.cwd)
        # A word that names neither may be a branch which is only on a remote.
        if found or source or options.after_dashes or not state.tip_of(f"origin/{paths[:1] and paths[0]}"):
            return found
    if options.has("--force --discard-changes"):
        return state.changes.tracked | _in_the_way(state, source)
    return set()


def _reversed(scene: Scene, step: Step, state: RepositoryState) -> set[str]:
    """Return the files of a `git diff` that is piped into a reversed patch."""
    diffs = (it for it in scene.before(step.command) if it.words[:2] == ["git", "diff"])
    diff = next((GitCommand(it) for it in diffs if it.stdout is step.command.stdin), None)
    if diff is None:
        return set()
    revisions = [word for word in diff.options.operands if state.tip_of(word.partition("..")[0])]
    if revisions not in ([], ["HEAD"]):
        return set()
    return state.matching(state.changes.tracked, diff.options.operands[len(revisions) :], diff.cwd)


def _in_the_way(state: RepositoryState, revision: str) -> set[str]:
    """Return the untracked files that the revision has too, and so overwrites."""
    tip = state.tip_of(revision) if revision and state.changes.untracked else ""
    return state.changes.untracked & state.differing(state.head, tip) if tip else set()


def _not_in_history(state: RepositoryState, files: set[str]) -> set[str]:
    """Leave out the files that are just as some commit has them, as after `git checkout REV -- FILE`."""
    names = sorted(name for name in files if os.path.isfile(os.path.join(state.top, name)))
    if not names or len(names) > _MOST_LOOKED_UP:
        return files
    literal = [f":(literal){name}" for name in names]
    staged = (row.partition("\t") for row in state.ask("ls-files", "-z", "--stage", "--", *literal))
    in_index = {name: entry.split()[1] for entry, _, name in staged}
    on_disk = dict(zip(names, state.ask("hash-object", "--", *names), strict=False))
    committed = {row[:40] for row in state.ask("rev-list", "--all", "--objects", "-n200", "--", *literal)}
    # What an earlier command of the line changes looks untouched on disk.
    changed = {record[3:] for record in state.git("status", "--porcelain", "-z", "--", *literal)}
    return files - {
        name
        for name, blob in on_disk.items()
        if name in changed and {blob[:40], in_index.get(name, blob)[:40]} <= committed
    }


def untracked_files(scene: Scene, step: Step) -> str:
    """Name what `git clean` would delete and nothing could bring back. Git's own dry run lists it."""
    state, options = _state_of_tree(scene, step), step.options
    if state is None:
        return ""
    cwd = state.folder_for(step.command.cwd or scene.around.cwd)
    inventory, untracked = Inventory(scene, step.command), state.changes.untracked
    is_blanket = options.has("-d") and cwd == state.top and not (step.operands or options.has("-X --exclude"))
    if is_blanket and len(untracked) > MOST_COUNTED:
        # The dry run is slow over many files, and those that git has already listed may be enough.
        lost = inventory.lost(f"{cwd}/{name}" for name in sorted(untracked) if not name.endswith("/"))
        if len(lost) >= MOST_COUNTED:
            return listed(map(scene.shown, lost), "file")
    flags = [flag for flag in ("-d", "-x", "-X") if options.has(flag)]
    flags += ["--force"] * len(options.values("--force"))
    flags += [f"--exclude={as_typed(pattern)}" for pattern in options.values("--exclude")]
    pathspecs = step.operands if all(map(is_known, step.operands)) else ["."]
    rows = state.ask("-c", "core.quotePath=false", "clean", "--dry-run", *flags, "--", *pathspecs, cwd=cwd)
    names = (_unquoted(row.removeprefix("Would remove ")) for row in rows if row.startswith("Would remove "))
    lost = inventory.lost(os.path.normpath(os.path.join(cwd, name)) for name in names)
    if not options.has("-X") and scene.before(step.command):
        now = scene.state_of(state.checkout, None).changes.untracked
        unstaged = state.matching(untracked - now, pathspecs, cwd)
        lost += inventory.lost(os.path.join(state.top, name) for name in sorted(unstaged))
    return listed(map(scene.shown, lost), "file")


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return os.fsdecode(os.fsencode(name[1:-1]).decode("unicode_escape").encode("latin-1"))


def other_checkouts(scene: Scene, step: Step) -> str:
    """Name the work in the linked worktree or the submodules that the command removes or resets."""
    state, command = scene.state_for(step.command), step.command
    if state is None:
        return ""
    named = [scene.path_of(word, command, follow=True) for word in step.operands]
    is_vague = not named or not all(map(is_known, step.operands))
    if command.words[1] == "worktree":
        rows = state.git("worktree", "list", "--porcelain")
        folders = [row.removeprefix("worktree ") for row in rows if row.startswith("worktree ")][1:]
        endings = tuple(f"/{word}" for word in step.operands)
        folders = [it for it in folders if is_vague or it in named or it.endswith(endings)]
    else:
        folders = [it for it in state.submodules() if is_vague or any(is_within(it, path) for path in named)]
    folders = list(filter(os.path.isdir, folders))
    paths = [path for folder in folders for path in _changed_in(scene, folder, step)]
    if "update" not in command.words:
        paths = scene.not_made_by_agent(paths) if step.options.has("--force") else []
        paths += [path for folder in folders for path in _deleted_with(scene, folder, step)]
    commits = [commit for folder in folders for commit in _detached_commits(scene, folder, step)]
    return " and ".join(filter(None, [listed(map(scene.shown, paths), "file"), listed(commits, "commit")]))


def _deleted_with(scene: Scene, folder: str, step: Step) -> list[str]:
    """Return the files that go with a checkout, but for copies of the main one's, as `.env` often is."""
    checkout = scene.around.checkout_at(folder)
    changes, main = scene.state_of(checkout, None).changes, os.path.dirname(checkout.common_dir)
    # Unless it is forced, git itself refuses over all but ignored files.
    seen = set() if step.options.has("--force") else changes.tracked | changes.untracked
    names = {path: os.path.relpath(path, folder) for path in Inventory(scene, step.command).lost([folder])}
    return [
        it for it, name in names.items() if name not in seen and not has_same_content(it, f"{main}/{name}")
    ]


def _changed_in(scene: Scene, folder: str, step: Step) -> list[str]:
    changes = scene.state_of(scene.around.checkout_at(folder), step.command).changes
    return [os.path.join(folder, name) for name in sorted(changes.tracked)]


def _detached_commits(scene: Scene, folder: str, step: Step) -> list[str]:
    if step.command.words[1] != "worktree":
        return []
    state = scene.state_of(scene.around.checkout_at(folder), step.command)
    return [] if state.branch else state.commits_only_on([state.head], list(state.refs.values()))
