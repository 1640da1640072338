"""Take our block out of git's hooks, and put back what was moved aside."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from pdks_core.errors import PdksError
from polydeukes.git_hook_files import block as text
from polydeukes.git_hook_files.installing import folder_of, shown_path, write_script
from polydeukes.git_hook_files.places import OUTSIDE, git_in, hooks_folder, read_script, why_shared
from polydeukes.project.places import Project


def remove_git_hooks(
    project: Project, hooks: Collection[str] = text.HOOKS, *, shared: bool = False
) -> list[str]:
    """Remove this project's blocks, and return a line about each.

    A hook outside the repository may serve other repositories, so it is edited only with `shared`.
    """
    said = []
    for path in _scripts(project):
        found = text.find_block(read_script(path), folder_of(project))
        if not found or not any(text.is_for(found[0], hook) for hook in hooks):
            continue
        shown = shown_path(project, path)
        if not shared and _is_outside(project, path):
            how = "`pdks uninstall --shared` takes it out"
            said.append(f"left our block in {shown}, which other repositories may use: {how}")
            continue
        try:
            said.append(f"{_remove(os.path.realpath(path), folder_of(project))} {shown}")
        except OSError as error:
            raise PdksError(f"Cannot write {path}: {error.strerror}.", "Make it writable.") from None
    if not has_blocks(project):
        aside = Path(project.common_dir, "hooks", text.MOVED_FOLDER).glob("*")
        said += [
            f"left {shown_path(project, str(it))}, your earlier hook: another has taken its place"
            for it in aside
        ]
    return said


def has_blocks(project: Project) -> bool:
    """Tell whether a hook of this repository's own still holds a block, of whichever project."""
    return any(
        text.has_any_block(read_script(it)) and not _is_outside(project, it) for it in _scripts(project)
    )


def forget_program(project: Project) -> list[str]:
    if not git_in(project.top, "config", "--local", "--get-all", text.PROGRAM_KEY):
        return []
    git_in(project.top, "config", "--local", "--unset-all", text.PROGRAM_KEY)
    return [f"removed {text.PROGRAM_KEY} from git's config"]


def working_trees(project: Project) -> list[str]:
    """List the top of each working tree of the repository that is on the disk."""
    lines = git_in(project.top, "worktree", "list", "--porcelain")
    tops = [project.top, *(it.removeprefix("worktree ") for it in lines if it.startswith("worktree "))]
    return [top for top in dict.fromkeys(tops) if os.path.exists(os.path.join(top, ".git"))]


def _scripts(project: Project) -> Iterator[str]:
    """Yield every file among the hooks, as other tools rename them; also where git no longer looks."""
    folders = [os.path.join(project.common_dir, "hooks")]
    for top in working_trees(project):
        with suppress(PdksError):
            folders.append(hooks_folder(top))
    for folder in filter(os.path.isdir, dict.fromkeys(map(os.path.realpath, folders))):
        yield from filter(os.path.isfile, [os.path.join(folder, name) for name in sorted(os.listdir(folder))])


def _is_outside(project: Project, path: str) -> bool:
    trees = map(Project, working_trees(project))
    return all(why_shared(tree, os.path.realpath(path)) == OUTSIDE for tree in trees)


def _remove(path: str, project_folder: str) -> str:
    rest, folder = text.without_block(read_script(path), project_folder), os.path.dirname(path)
    name = text.only_runs_moved(rest)
    moved = os.path.join(folder, text.MOVED_FOLDER, name) if name else ""
    if os.path.lexists(moved):
        _move_back(moved, path)
        return "restored"
    if name or rest == text.NEW_SCRIPT:
        os.unlink(path)
        return "removed"
    mode = os.stat(path).st_mode
    write_script(path, rest)
    os.chmod(path, mode)
    return "updated"


def _move_back(moved: str, path: str) -> None:
    if os.path.islink(moved):
        os.unlink(path)
        os.symlink(os.readlink(moved).removeprefix("../"), path)
        os.unlink(moved)
    else:
        os.replace(moved, path)
    with suppress(OSError):
        os.rmdir(os.path.dirname(moved))
