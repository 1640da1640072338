"""Protect the files that the hooks rest on, though the config does not list them."""

from __future__ import annotations

import os

from pdks_core.state import STATE_FOLDER
from pdks_covenant.calls import SESSION
from pdks_covenant.policy import Policy
from polydeukes.hosts.base import PROJECT_VARIABLE
from polydeukes.hosts.registry import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy_types import ProtectedEntry
    from polydeukes.project.places import Project


def with_own_files(policy: Policy, project: Project) -> Policy:
    """Add our own state, and every host's registration, to what the policy protects."""
    hosts = HOSTS.values()
    watched = [path for host in hosts for path in host.protected_files]
    watched += [path for host in hosts for path in host.self_written_files]
    # We and the hosts write these while a command runs, so they cannot be compared afterwards.
    unwatched = list(dict.fromkeys([STATE_FOLDER, project.state, project.shared]))
    unwatched += [os.path.join(project.common_dir, "polydeukes")] if project.common_dir else []
    if project.common_dir and policy.has_git_hooks:
        unwatched.append(os.path.join(project.common_dir, "hooks"))
    unwatched += [host.home() + os.sep + name for host in hosts for name in host.protected_in_home]
    inside = project.root + os.sep
    # A host that was started in a subfolder takes its settings from there.
    if (started := os.path.realpath(os.environ.get(PROJECT_VARIABLE, project.root))).startswith(inside):
        unwatched += [os.path.join(started, path) for path in watched]
    # A plugin from a local marketplace runs where it lies.
    if (plugin := os.environ.get("CLAUDE_PLUGIN_ROOT")) and not plugin.startswith(inside):
        unwatched.append(plugin)
    entries: list[ProtectedEntry] = [
        {"entry": path, "surfaces": [SESSION], "unlisted": True} for path in watched
    ]
    entries += [
        {"entry": path.removeprefix(inside), "surfaces": [SESSION], "unlisted": True, "unwatched": True}
        for path in unwatched
    ]
    return Policy({**policy.data, "protected": policy.protected + entries})
