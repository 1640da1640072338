"""Replace a git alias with the command that it stands for."""

from __future__ import annotations

import os

from pdks_covenant.shell.git_settings import given_settings
from pdks_covenant.shell.programs.git_names import top_level
from pdks_covenant.shell.unknowns import is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.shell.call import ProgramCall

# No alias can hide one of these. One that is missing here only costs a look-up.
_SUBCOMMANDS = (
    " add am annotate apply archive bisect blame branch bundle cat-file check-attr check-ignore checkout"
    " cherry cherry-pick clean clone commit commit-tree config count-objects describe diff diff-files"
    " diff-index diff-tree fetch filter-branch for-each-ref format-patch fsck gc grep hash-object help init"
    " lfs log ls-files ls-remote ls-tree merge merge-base merge-tree mv name-rev notes prune pull push"
    " range-diff read-tree rebase reflog remote reset restore rev-list rev-parse revert rm shortlog show"
    " show-branch show-ref sparse-checkout stage stash status submodule subtree switch symbolic-ref tag"
    " update-index update-ref var version worktree write-tree "
)
_LONGEST_CHAIN = 10
_MOST_LOOK_UPS = 20


def expand_aliases(call: ProgramCall) -> None:
    unwrapped = call.unwrapped
    for _ in range(_LONGEST_CHAIN):
        program, name, *args = unwrapped.words
        if program != "git" or f" {name} " in _SUBCOMMANDS or name.startswith("-") or not is_known(name):
            return
        import shlex

        given = given_settings(unwrapped.git_options, call.exported_texts())
        text = given.value(f"alias.{name}") or _stored_alias(call, name.lower())
        if text.startswith("!"):
            # Git starts it at the top, and hands its own `-c` on to it.
            call.cwd = top_level(call) or call.cwd
            entries = (f"{key}={value}" for key, value in given.entries)
            call.environment["GIT_CONFIG_PARAMETERS"] = shlex.join(entries)
            unwrapped.replace(["sh", "-c", f'{text[1:]} "$@"' if args else text[1:], name, *args])
            return
        try:
            words = shlex.split(text)
        except ValueError:
            return
        if not words:
            return
        unwrapped.replace(["git", *words, *args])
        call.enter_folders()


def _stored_alias(call: ProgramCall, name: str) -> str:
    shell = call.shell
    if name in shell.new_git_aliases:
        return shell.new_git_aliases[name]
    folder, known = call.path("."), shell.stored_git_aliases
    if folder and folder not in known and len(known) < _MOST_LOOK_UPS:
        known[folder] = _aliases_in(folder)
    return known.get(folder or "", {}).get(name, "")


def _aliases_in(folder: str) -> dict[str, str]:
    import subprocess

    # A folder that the line has yet to make is most likely a worktree of the repository that we are in.
    place = folder if os.path.isdir(folder) else None
    question = ["git", "config", "-z", "--get-regexp", r"^alias\."]
    try:
        done = subprocess.run(question, cwd=place, input=b"", capture_output=True, timeout=2)
    except (OSError, subprocess.TimeoutExpired):
        return {}
    entries = (record.partition("\n") for record in os.fsdecode(done.stdout).split("\0"))
    return {key.removeprefix("alias."): text for key, _, text in entries}
