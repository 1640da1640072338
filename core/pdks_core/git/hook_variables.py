"""Name the variables that git sets for a hook, and the two that we give a command in their place."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

INDEX_VARIABLE = "PDKS_INDEX_FILE"
HOOK_VARIABLE = "PDKS_GIT_HOOK"
MERGED_PREFIX = "GITHEAD_"

# Not GIT_CONFIG_COUNT, GIT_SSH_COMMAND and the like: git never sets those, so they are the person's own.
_OF_ONE_GIT_COMMAND = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "COMMON_DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "INDEX_FILE", "NAMESPACE"),
        *("PREFIX", "INTERNAL_SUPER_PREFIX", "CONFIG", "CONFIG_PARAMETERS"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH"),
        *("GRAFT_FILE", "SHALLOW_FILE", "NO_REPLACE_OBJECTS", "REPLACE_REF_BASE"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
        *("REFLOG_ACTION", "CHERRY_PICK_HELP"),
    )
)


def without_gits_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the environment for a command that may run git in another repository."""
    dropped = _OF_ONE_GIT_COMMAND | _set_by_commit(environment)
    kept = {
        name: value
        for name, value in environment.items()
        if name not in dropped and not name.startswith(MERGED_PREFIX)
    }
    if index := environment.get("GIT_INDEX_FILE"):
        kept[INDEX_VARIABLE] = os.path.abspath(index)
    return kept


def is_under_a_commit_hook(environment: Mapping[str, str], git_dir: str) -> bool:
    """Tell whether git waits for this process to allow a commit there, through our hook or another's."""
    if "GIT_INDEX_FILE" in environment and "GIT_EXEC_PATH" in environment:
        return True
    # A gate's tests inherit our variables, and may make repositories of their own.
    index = os.path.realpath(environment.get(INDEX_VARIABLE, ""))
    is_own = bool(git_dir) and index.startswith(os.path.realpath(git_dir) + os.sep)
    return is_own and environment.get(HOOK_VARIABLE) in ("pre-commit", "commit-msg")


def _set_by_commit(environment: Mapping[str, str]) -> set[str]:
    if "GIT_INDEX_FILE" not in environment:
        return set()
    names = {"GIT_AUTHOR_DATE"}
    # Git sets the author and never the committer. With both set, the person keeps their identity there.
    names |= {f"GIT_AUTHOR_{it}" for it in ("NAME", "EMAIL") if f"GIT_COMMITTER_{it}" not in environment}
    if environment.get("GIT_EDITOR") == ":":
        names.add("GIT_EDITOR")
    return names
