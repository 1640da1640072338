"""Check which uncommitted work a git command would discard."""

from __future__ import annotations

import os

from pdks_covenant.git.commands import GitCommand
from pdks_covenant.packs.inventory import Inventory
from pdks_covenant.packs.names import is_within, listed
from pdks_covenant.shell.unknowns import as_typed, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.packs.repository import RepositoryState
    from pdks_covenant.packs.scene import Scene
    from pdks_covenant.packs.steps import Step

_MOST_LOOKED_UP = 50


def uncommitted_changes(scene: Scene, step: Step) -> str:
    """Name the changed files that the command resets. For a command that we do not know, that is all."""
    state = scene.state_for(step.command)
    if state is None:
        return ""
    files = _not_in_history(state, _discarded(scene, step, state) - state.copied)
    paths = [os.path.join(state.top, name) for name in sorted(files)]
    if step.command.words[1:2] == ["rm"]:
        paths = scene.not_made_by_agent(paths)
    if step.options.has("--recurse-submodules"):
        paths += [path for folder in state.submodules() for path in _changed_in(scene, folder, step)]
    return listed(map(scene.shown, paths), "file")


def _discarded(scene: Scene, step: Step, state: RepositoryState) -> set[str]:
    options, operands, cwd = step.options, step.operands, step.command.cwd
    subcommand = GitCommand(step.command).subcommand
    if subcommand in ("checkout", "switch"):
        return _checked_out(scene, step, state)
    if subcommand == "apply" or step.command.words[0] == "patch":
        return _reversed(scene, step, state)
    changes = state.changes
    if subcommand == "reset" and options.has("--merge"):
        return set() if state.checkout.is_mid_operation else changes.staged
    if subcommand == "reset":
        return changes.tracked | _in_the_way(state, "".join(operands[:1]))
    if subcommand in ("restore", "checkout-index"):
        files = changes.unstaged | (changes.staged if options.has("--staged") else set())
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
    state, options = scene.state_for(step.command), step.options
    if state is None:
        return ""
    cwd = step.command.cwd or scene.around.cwd
    flags = [flag for flag in ("-d", "-x", "-X") if options.has(flag)]
    flags += ["--force"] * len(options.values("--force"))
    flags += [f"--exclude={as_typed(pattern)}" for pattern in options.values("--exclude")]
    pathspecs = step.operands if all(map(is_known, step.operands)) else ["."]
    rows = state.ask("-c", "core.quotePath=false", "clean", "--dry-run", *flags, "--", *pathspecs, cwd=cwd)
    names = [_unquoted(row.removeprefix("Would remove ")) for row in rows if row.startswith("Would remove ")]
    paths = [os.path.normpath(os.path.join(cwd, name)) for name in names]
    now = scene.state_of(state.checkout, None).changes.untracked
    if not options.has("-X"):
        unstaged = state.matching(state.changes.untracked - now, pathspecs, cwd)
        paths += [os.path.join(state.top, name) for name in sorted(unstaged)]
    return listed(map(scene.shown, Inventory(scene, step.command).lost(paths)), "file")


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
        paths = [*scene.not_made_by_agent(paths), *Inventory(scene, command).lost(folders)]
    commits = [commit for folder in folders for commit in _detached_commits(scene, folder, step)]
    return " and ".join(filter(None, [listed(map(scene.shown, paths), "file"), listed(commits, "commit")]))


def _changed_in(scene: Scene, folder: str, step: Step) -> list[str]:
    changes = scene.state_of(scene.around.checkout_at(folder), step.command).changes
    return [os.path.join(folder, name) for name in sorted(changes.tracked)]


def _detached_commits(scene: Scene, folder: str, step: Step) -> list[str]:
    if step.command.words[1] != "worktree":
        return []
    state = scene.state_of(scene.around.checkout_at(folder), step.command)
    return [] if state.branch else state.commits_only_on([state.head], list(state.refs.values()))
