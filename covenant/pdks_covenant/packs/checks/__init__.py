"""List the checks that a rule can name. A check returns what would be lost, or an empty text."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Name: (its module, what it can be asked about). It gets None in place of a command for anything in `on`.
CHECKS = {
    "uncommitted_changes": ("changes", "commands"),
    "untracked_files": ("changes", "commands"),
    "other_checkouts": ("changes", "commands"),
    "stashes": ("commits", "commands"),
    "unmerged_commits": ("commits", "commands"),
    "reflog": ("commits", "commands"),
    "overwritten_branches": ("remotes", "commands"),
    "deleted_branches": ("remotes", "commands"),
    "git_folder": ("deletion", "commands delete write"),
    "outside_paths": ("deletion", "commands delete"),
    "unrecoverable_files": ("deletion", "commands delete"),
    "unknown_paths": ("deletion", "commands delete"),
    "wiped_files": ("overwriting", "write"),
    "replaced_secrets": ("overwriting", "edit"),
    "devices": ("overwriting", "commands write"),
    "permissions": ("overwriting", "commands"),
    "shown_secrets": ("secret_files", "commands input read"),
    "searched_secrets": ("secret_searches", "commands"),
    "composed_secrets": ("secret_compose", "commands"),
    "secrets_in_code": ("secret_files", "commands"),
    "sent_secrets": ("secret_files", "commands"),
    "copied_secrets": ("secret_files", "commands"),
    "added_secrets": ("secret_commits", "commands"),
    "added_keys": ("secret_commits", "commands"),
    "shown_variables": ("secret_values", "commands"),
    "shown_environment": ("secret_values", "commands"),
    "traced_secrets": ("secret_values", "commands"),
    "shown_output": ("secret_values", "commands"),
    "skipped_tests": ("tests", "commands edit write"),
    "deleted_tests": ("tests", "edit write delete"),
}


def check_named(name: str) -> Callable[..., str]:
    check: Callable[..., str] = getattr(__import__(f"{__name__}.{CHECKS[name][0]}", fromlist=[name]), name)
    return check
